-- Earlier imports from the boot of the trace ?1, nearest in time first. With one clock, they must
-- overlap it. The limit keeps the work of an import independent of the number of traces.
SELECT r.name
FROM _traces t JOIN _traces r ON r.id < t.id
WHERE t.name = ?1 AND t.first_ts AND r.first_ts
	AND coalesce(r.kernel = t.kernel, 1) AND coalesce(r.hostname = t.hostname, 1)
	AND (r.clock IS NOT t.clock OR (r.first_ts - r.time_offset <= t.last_ts - t.time_offset
		AND t.first_ts - t.time_offset <= r.last_ts - r.time_offset))
	AND coalesce(r.kernel_start = t.kernel_start, 1)
ORDER BY max(r.first_ts - r.time_offset - (t.last_ts - t.time_offset),
	     t.first_ts - t.time_offset - (r.last_ts - r.time_offset), 0), r.clock IS t.clock, r.id
LIMIT 4
