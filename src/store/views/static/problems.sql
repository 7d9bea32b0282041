SELECT t.name AS trace, p.kind, p.count, p.detail
FROM _problems p JOIN _traces t ON t.id = p.trace_id
