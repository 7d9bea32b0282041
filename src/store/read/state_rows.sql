-- The rows of the blocks ?1 to ?2 that overlap the time from ?3 to ?4, in order of id.
SELECT s.ts, s.dur, s.ctx, s.switch_id, s.stack, s.switch_state, s.waker, s.waker_cpu
FROM _thread_state_blocks b
CROSS JOIN _thread_states s ON s.id BETWEEN b.first AND b.last
WHERE b.id BETWEEN ?1 AND ?2 AND b.max_ts >= ?3 AND b.min_ts <= ?4
