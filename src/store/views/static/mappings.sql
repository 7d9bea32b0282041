SELECT t.name AS trace, m.pid, m.start, m.end, m.offset, m.executable,
	(SELECT text FROM _names WHERE id = m.path) AS path,
	(SELECT text FROM _names WHERE id = m.build_id) AS build_id, m.first_ts, m.last_ts,
	m.protection
FROM _traces t
CROSS JOIN _ranges r ON r.trace_id = t.id AND r.space = '_mappings'
CROSS JOIN _mappings m ON m.id BETWEEN r.first AND r.last
