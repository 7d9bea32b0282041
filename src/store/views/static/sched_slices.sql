-- state_interval.h defines the bits of ctx: 0x700 is the state, and 0x4000 marks a thread outside
-- perf's PID namespace.
SELECT s.switch_id AS id, k.trace, s.ts, s.dur, nullif(s.ctx >> 16 & 16383, 0) - 1 AS cpu,
	iif(s.ctx & 0x4000, NULL, k.pid) AS pid, iif(s.ctx & 0x4000, NULL, k.tid) AS tid,
	iif(s.ctx & 0x4000, s.foreign_comm, k.comm) AS comm,
	(SELECT text FROM _interval_names WHERE id = s.switch_state) AS state, s.priority,
	s.stack AS stack_id, s.ctx & 255 != 0 AS truncated
FROM _thread_states s CROSS JOIN _tasks k ON k.id = s.ctx >> 38
WHERE NOT s.ctx & 0x700 AND (s.dur OR NOT s.ctx & 255)
