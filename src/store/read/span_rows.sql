-- The rows of the view `spans` with ids from ?1 to ?2 that begin from ?3 to ?4, and are of the kind
-- ?5 unless it is NULL. The columns are those of enum span_column in span_reader.c.
SELECT id, ts, dur, ctx, stack, truncation, iif(kind = 'vector', 'hardirq', kind) AS public_kind,
	iif(kind = 'syscall', (SELECT name FROM _syscall_types WHERE id = s.name),
	    (SELECT text FROM _interval_names WHERE id = s.name)),
	iif(kind IN ('syscall', 'block'), result, NULL)
FROM _spans s
WHERE id BETWEEN ?1 AND ?2 AND ts BETWEEN ?3 AND ?4 AND (?5 IS NULL OR public_kind = ?5)
UNION ALL
SELECT id, ts, dur, ctx, stack, ret IS NULL, 'syscall',
	(SELECT name FROM _syscall_types WHERE id = s.type), ret
FROM _syscalls s
WHERE ifnull(?5, 'syscall') = 'syscall' AND id BETWEEN ?1 AND ?2 AND ts BETWEEN ?3 AND ?4
