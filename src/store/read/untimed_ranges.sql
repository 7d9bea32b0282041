-- The id ranges of the traces in which an event may lack a timestamp: a sample without
-- PERF_SAMPLE_TIME (4), or an off-CPU total of perf, whose event is PERF_COUNT_SW_BPF_OUTPUT.
SELECT first, last FROM main._ranges
WHERE space = '_times' AND trace_id IN (
	SELECT trace_id FROM main._kinds
	WHERE rows AND (sample_type & 4 = 0 OR attr_type = 1 AND attr_config = 10 OR name GLOB 'offcpu-time*'))
ORDER BY first
