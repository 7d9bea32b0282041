SELECT s.id AS sample_id, s.trace, j.key AS depth,
	json_extract(j.value, '$[0]') AS from_ip,
	json_extract(j.value, '$[1]') AS to_ip,
	(SELECT n.text FROM _frames f, _names n
	 WHERE f.id = json_extract(j.value, '$[2]') AND n.id = f.symbol) AS from_symbol,
	(SELECT n.text FROM _frames f, _names n
	 WHERE f.id = json_extract(j.value, '$[3]') AND n.id = f.symbol) AS to_symbol,
	json_extract(j.value, '$[4]') AS mispredicted,
	json_extract(j.value, '$[5]') AS cycles
FROM samples s CROSS JOIN json_each(s.branches) j
