-- The generated views whose rows have a time, unless the user has redefined them, with their enum
-- row_id_type. ?1 is the name of one view, or NULL for all. A tracepoint has a view with common_id,
-- and may have a shorter name for it in _tables.
SELECT * FROM (
	SELECT v.name, CASE
		WHEN v.name IN ('syscalls', 'irqs', 'sched_slices', 'thread_states', 'spans',
				'block_requests') THEN 0
		WHEN v.name IN ('events', 'samples', 'faults', 'calls') THEN 1
		WHEN v.name IN ('switches') THEN 2
		WHEN instr(v.sql, 'r."id" AS "common_id"')
			OR v.name IN (SELECT view FROM main._tables WHERE view NOT NULL) THEN 1
		END AS id_type
	FROM main.sqlite_schema s CROSS JOIN main._views v
	WHERE (?1 IS NULL OR s.name = ?1 COLLATE NOCASE) AND s.type = 'view'
		AND v.name = s.name AND v.sql = s.sql
) WHERE id_type NOT NULL
