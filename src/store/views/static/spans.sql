SELECT id, $trace AS trace, ts, dur, $cpu AS cpu, $pid AS pid, tid, $comm AS comm,
	truncation != 0 AS truncated, iif(kind = 'vector', 'hardirq', kind) AS kind,
	iif(kind = 'syscall', (SELECT name FROM _syscall_types WHERE id = s.name),
	    (SELECT text FROM _interval_names WHERE id = s.name)) AS name,
	stack AS stack_id
FROM _spans s
UNION ALL
SELECT id, $trace, ts, dur, $cpu, $pid, tid, $comm, ret IS NULL, 'syscall',
	(SELECT name FROM _syscall_types WHERE id = s.type), stack
FROM _syscalls s
