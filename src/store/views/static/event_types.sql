SELECT t.name AS trace, k.system, k.name, (SELECT view FROM _tables WHERE id = k.table_id) AS view,
	k.records, k.format
FROM _traces t JOIN _kinds k ON k.trace_id = t.id
WHERE k.records NOT NULL
