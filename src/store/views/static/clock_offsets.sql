SELECT t.name AS trace, r.name AS reference, o.offset, o.uncertainty, o.method
FROM _clock_offsets o JOIN _traces t ON t.id = o.trace_id JOIN _traces r ON r.id = o.reference_id
