-- What a user would query.
SELECT name FROM (SELECT name, type FROM sqlite_schema UNION SELECT name, type FROM sqlite_temp_schema)
WHERE type IN ('view', 'table') AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'
ORDER BY name
