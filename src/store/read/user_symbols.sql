-- The distinct symbols of the user frames with ids from ?1 to ?2.
SELECT (SELECT text FROM _names WHERE id = dso), (SELECT text FROM _names WHERE id = build_id),
	(SELECT text FROM _names WHERE id = symbol)
FROM (SELECT DISTINCT dso, build_id, symbol FROM _frames
      WHERE id BETWEEN ?1 AND ?2 AND context = 'user' AND NOT inlined)
ORDER BY dso
