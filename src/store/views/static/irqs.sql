SELECT id, $trace AS trace, ts, iif(truncation, NULL, dur) AS dur, $cpu AS cpu, $pid AS pid, tid,
	$comm AS comm, kind, number AS nr,
	(SELECT text FROM _interval_names WHERE id = s.name) AS name, result != 0 AS handled,
	$buffer AS buffer
FROM _spans s
WHERE kind IN ('hardirq', 'softirq', 'vector') AND truncation != 2 /* SPAN_WITHOUT_BEGIN */
