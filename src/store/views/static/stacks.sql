SELECT s.id,
	(SELECT t.name FROM _ranges r CROSS JOIN _traces t ON t.id = r.trace_id
	 WHERE r.space = '_stacks' AND s.id BETWEEN r.first AND r.last ORDER BY r.last LIMIT 1) AS trace,
	s.depth, s.ending, nullif(s.needed_bytes, 0) AS needed_bytes
FROM _stacks s
