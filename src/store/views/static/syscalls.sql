SELECT id, $trace AS trace, ts, iif(ret IS NULL, NULL, dur) AS dur, $cpu AS cpu, $pid AS pid, tid,
	$comm AS comm, (SELECT nr FROM _syscall_types WHERE id = s.type) AS nr,
	(SELECT name FROM _syscall_types WHERE id = s.type) AS name, ret, stack AS stack_id,
	$buffer AS buffer
FROM _syscalls s
