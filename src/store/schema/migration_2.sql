-- From format version 1 to 2. The tables must end up as schema.sql creates them, with the columns
-- in the same order. The views are refreshed afterwards.

-- Version 1 created these views with the tables, and did not list them.
INSERT OR IGNORE INTO _views (name)
VALUES ('traces'), ('event_types'), ('problems'), ('threads'), ('mappings'), ('stacks'),
	('stack_frames'), ('kallsyms');

-- version_1_views.c fills it in.
ALTER TABLE _views ADD COLUMN sql TEXT;

CREATE TABLE _removed_ranges (space TEXT PRIMARY KEY, last INTEGER) WITHOUT ROWID;

CREATE TABLE _boot_maps (trace_id INTEGER, buffer INTEGER, first INTEGER, last INTEGER, shift INTEGER);

CREATE INDEX _traces_by_kallsyms ON _traces (kallsyms_id);
CREATE INDEX _ranges_by_last ON _ranges (space, last);
CREATE INDEX _problems_by_trace ON _problems (trace_id);
CREATE INDEX _boot_maps_by_trace ON _boot_maps (trace_id);

-- Stays NULL: version 1 stored only the sum of trace-cmd's --date and --ts-offset.
ALTER TABLE _traces ADD COLUMN wall_clock_offset INTEGER;

-- The bits are those of enum trace_feature. Each reader has fixed ones: 8 to 64 for perf, 128 and
-- 256 for ftrace. Version 1 kept neither attr.inherit nor the thread map. perf inherits by default
-- (2), and lists kthreadd only if it records system-wide (1).
ALTER TABLE _traces ADD COLUMN features INTEGER;
UPDATE _traces SET features = iif(format = 'perf',
	8 | 16 | 32 | 64 | 2 | (name IN (SELECT trace FROM _threads WHERE tid = 2 AND comm = 'kthreadd')),
	128 | 256);
UPDATE _traces SET features = features
	| iif(id IN (SELECT trace_id FROM _problems WHERE kind = 'filtered'), 512, 0)
	| iif(id IN (SELECT trace_id FROM _problems WHERE kind = 'filtered-cpus'), 1024, 0)
	| iif(id IN (SELECT trace_id FROM _problems WHERE kind = 'filtered-threads'), 2048, 0);

CREATE TABLE _clock_offsets (
	trace_id INTEGER,
	reference_id INTEGER,
	offset DURATION INTEGER,
	uncertainty DURATION INTEGER,
	method TEXT,
	PRIMARY KEY (trace_id, reference_id)
) WITHOUT ROWID;

CREATE TABLE _interval_names (id INTEGER PRIMARY KEY, text TEXT);

CREATE TABLE _spans (
	id INTEGER PRIMARY KEY,
	ts TIMESTAMP INTEGER,
	tid INTEGER,
	ctx INTEGER,
	kind TEXT,
	name INTEGER,
	dur DURATION INTEGER,
	truncation INTEGER,
	stack INTEGER,
	end_id INTEGER,
	number INTEGER,
	result INTEGER
);

CREATE TABLE _block_requests (
	id INTEGER PRIMARY KEY,
	dev INTEGER,
	sector INTEGER,
	bytes INTEGER,
	rwbs INTEGER,
	queue_dur DURATION INTEGER
);

CREATE TABLE _syscalls (
	id INTEGER PRIMARY KEY,
	type INTEGER,
	dur DURATION INTEGER,
	ret INTEGER,
	ts TIMESTAMP INTEGER,
	tid INTEGER,
	ctx INTEGER,
	stack INTEGER
);

CREATE TABLE _syscall_types (id INTEGER PRIMARY KEY, name TEXT, nr INTEGER);

DROP TABLE IF EXISTS _syscall_names;

CREATE TABLE _fault_types (
	table_id INTEGER,
	last_id INTEGER,
	trace_id INTEGER,
	rank INTEGER,
	recorded_modes INTEGER,
	counted_modes INTEGER,
	outcome INTEGER,
	only_counts INTEGER,
	kernel_floor INTEGER,
	code_mask INTEGER,
	PRIMARY KEY (table_id, last_id, trace_id)
) WITHOUT ROWID;

CREATE TABLE _fault_codes (
	trace_id INTEGER,
	code INTEGER,
	access TEXT,
	present INTEGER,
	PRIMARY KEY (trace_id, code)
) WITHOUT ROWID;

CREATE TABLE _faults (id INTEGER PRIMARY KEY, outcome INTEGER, dur DURATION INTEGER);

CREATE TABLE _thread_states (
	id INTEGER PRIMARY KEY,
	ts TIMESTAMP INTEGER,
	dur DURATION INTEGER,
	ctx INTEGER,
	switch_id INTEGER,
	stack INTEGER,
	switch_state INTEGER,
	priority INTEGER,
	waker INTEGER,
	waker_cpu INTEGER,
	foreign_comm TEXT
);

CREATE TABLE _thread_state_blocks (
	id INTEGER PRIMARY KEY,
	first INTEGER,
	last INTEGER,
	min_ts INTEGER,
	max_ts INTEGER
);

DROP TABLE IF EXISTS _gaps;
DROP TABLE IF EXISTS _thinned;
DROP TABLE IF EXISTS _task_states;
