-- Version 1 indexed a call without an entry record by the time of its exit, not by its own ts.
UPDATE _times SET min_ts = min(min_ts, earliest.ts)
FROM (SELECT (SELECT min(id) FROM _times WHERE id >= c.id) AS id, min(c.ts) AS ts
      FROM $calls c WHERE c.exit & 1 AND c.ts NOT NULL GROUP BY 1) earliest
WHERE earliest.id = _times.id
