SELECT s.id AS stack_id, j.key AS depth, f.context, f.ip,
	(SELECT text FROM _names WHERE id = f.symbol) AS symbol,
	(SELECT text FROM _names WHERE id = f.dso) AS dso,
	(SELECT text FROM _names WHERE id = f.build_id) AS build_id,
	f.inlined, f.inferred,
	(SELECT text FROM _names WHERE id = f.file) AS file,
	f.line, j.key < s.trusted AS trusted
FROM _stacks s CROSS JOIN json_each(s.frames) j CROSS JOIN _frames f ON f.id = j.value
