SELECT s.id, $trace AS trace, ts, dur, $cpu AS cpu, $pid AS pid, tid, $comm AS comm,
	truncation != 0 AS truncated, (dev >> 20) || ':' || (dev & 1048575) AS dev, sector, bytes,
	(SELECT text FROM _interval_names WHERE id = s.name) AS operation,
	(SELECT text FROM _interval_names WHERE id = r.rwbs) AS rwbs, queue_dur, result AS error
FROM _block_requests r CROSS JOIN _spans s ON s.id = r.id
