-- state_interval.h defines the bits of ctx. An empty truncated row only records a switch.
SELECT s.id, k.trace, s.ts, s.dur, nullif(s.ctx >> 16 & 16383, 0) - 1 AS cpu, k.pid, k.tid, k.comm,
	s.ctx & 255 != 0 AS truncated,
	CASE s.ctx >> 8 & 7 WHEN 0 THEN 'running' WHEN 1 THEN 'runnable' WHEN 2 THEN 'preempted'
		WHEN 3 THEN 'sleeping' WHEN 4 THEN 'uninterruptible' WHEN 5 THEN 'idle'
		WHEN 6 THEN 'stopped' END AS state,
	s.stack AS stack_id, (SELECT tid FROM _tasks WHERE id = s.waker) AS waker_tid,
	CASE s.ctx >> 11 & 7 WHEN 1 THEN 'task' WHEN 2 THEN 'softirq' WHEN 3 THEN 'hardirq'
		WHEN 4 THEN 'nmi' END AS waker_context
FROM _thread_states s CROSS JOIN _tasks k ON k.id = s.ctx >> 38
WHERE k.tid > 0 AND (s.dur OR NOT s.ctx & 255)
