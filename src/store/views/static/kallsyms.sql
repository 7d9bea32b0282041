-- The term without FROM stops SQLite from flattening the view into a join, which would parse the JSON
-- for each outer row. It builds an automatic index instead, which needs the affinities of the casts.
SELECT t.name AS trace, CAST(k.base + j.value AS INTEGER) AS address,
	CAST(substr(j.key, 1, 1) AS TEXT) AS type, CAST(substr(j.key, 2) AS TEXT) AS name, k.module
FROM _traces t CROSS JOIN _kallsyms k USING (kallsyms_id) CROSS JOIN json_each(k.lines) j
UNION ALL
SELECT CAST(NULL AS TEXT), CAST(NULL AS INTEGER), CAST(NULL AS TEXT), CAST(NULL AS TEXT), CAST(NULL AS TEXT)
WHERE 0
