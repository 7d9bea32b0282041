-- The user's views, indexes and triggers. The names of tracedb's indexes start with an underscore.
SELECT type, name, tbl_name, sql
FROM sqlite_schema
WHERE sql NOT NULL AND name NOT NULL AND tbl_name NOT NULL
	AND (type = 'view' AND name COLLATE NOCASE NOT IN (SELECT name FROM _views)
		OR type = 'index' AND name NOT GLOB '_*'
		OR type = 'trigger')
