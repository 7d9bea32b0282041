-- The tables, whose names begin with an underscore and are private. Events are in tables named
-- _rows_N, one for each layout (see layout.h). The views are written by view_refresh.c.
-- Make each change here in the latest migration_N.sql and in table_spec.h too.
--
-- A trace owns one range of ids in the events and in each of _tasks, _threads, _names, _frames,
-- _stacks and _mappings. A type's prefix, such as ADDRESS, selects the format in `query`.

CREATE TABLE _traces (
	id INTEGER PRIMARY KEY,
	name TEXT NOT NULL UNIQUE,
	path TEXT,
	format TEXT,
	arch TEXT,
	kernel TEXT,
	clock TEXT,
	first_ts TIMESTAMP INTEGER,
	last_ts TIMESTAMP INTEGER,
	hostname TEXT,
	tool TEXT,
	command TEXT,
	cpus INTEGER,
	ticks INTEGER,
	time_offset INTEGER,
	big_endian INTEGER,
	long_size INTEGER,
	buffers TEXT, -- JSON array of ftrace instance names
	printk_formats TEXT,
	size INTEGER,
	digest TEXT, -- of the file's contents
	stamp TEXT, -- of its inode and times, to detect changes without reading it
	kallsyms_id INTEGER,
	kallsyms_source TEXT,
	kallsyms_shift INTEGER, -- NULL if the kallsyms is unusable for this trace
	kallsyms_modules INTEGER,
	kernel_start ADDRESS INTEGER, -- the kernel's load address; equal within one boot
	wall_clock_offset INTEGER,
	features INTEGER -- of enum trace_feature
);

CREATE TABLE _ranges (
	trace_id INTEGER,
	space TEXT, -- a table's name; _times stands for the ids of all _rows_N
	first INTEGER,
	last INTEGER,
	PRIMARY KEY (trace_id, space)
) WITHOUT ROWID;

-- The ranges of removed traces, merged, so that their ids are not assigned again.
CREATE TABLE _removed_ranges (space TEXT PRIMARY KEY, last INTEGER) WITHOUT ROWID;

CREATE TABLE _tables (
	id INTEGER PRIMARY KEY,
	role TEXT, -- event, call, switch or loss
	system TEXT,
	event TEXT,
	sampled INTEGER, -- 1 if the events are perf samples
	fault TEXT, -- any, minor, major, user or kernel; NULL unless they are page faults
	columns TEXT,
	view TEXT
);

CREATE TABLE _kinds (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER,
	system TEXT,
	name TEXT,
	table_id INTEGER, -- NULL for records that become calls or stacks
	records INTEGER, -- NULL for calls, switches and losses, which are not event types
	rows INTEGER,
	stacks INTEGER, -- number of rows with a stack
	format TEXT,
	attr_type INTEGER, -- this and the following columns are NULL for ftrace
	attr_config INTEGER,
	sample_type INTEGER,
	period INTEGER,
	frequency_mode INTEGER,
	exclude_user INTEGER,
	exclude_kernel INTEGER,
	starts_at_exec INTEGER,
	user_callchain INTEGER,
	lbr_call_stack INTEGER,
	max_stack INTEGER,
	user_stack_size INTEGER
);
CREATE INDEX _kinds_by_trace ON _kinds (trace_id);
CREATE INDEX _kinds_by_table ON _kinds (table_id);

-- The time index. Each row covers the event ids after the previous row's, up to its own: min_ts is
-- their minimum timestamp, and max_ts the trace's maximum up to that id.
CREATE TABLE _times (id INTEGER PRIMARY KEY, min_ts INTEGER, max_ts INTEGER);

CREATE TABLE _threads (
	id INTEGER PRIMARY KEY,
	trace TEXT,
	pid INTEGER,
	tid INTEGER,
	comm TEXT,
	parent_id INTEGER,
	start_ts TIMESTAMP INTEGER,
	exec_ts TIMESTAMP INTEGER,
	end_ts TIMESTAMP INTEGER
);

-- A period in which a thread has one comm.
CREATE TABLE _tasks (
	id INTEGER PRIMARY KEY,
	trace TEXT,
	pid INTEGER,
	tid INTEGER,
	comm TEXT,
	thread_id INTEGER,
	start_ts TIMESTAMP INTEGER,
	by_exec INTEGER
);

CREATE TABLE _names (id INTEGER PRIMARY KEY, text TEXT);

CREATE TABLE _frames (
	id INTEGER PRIMARY KEY,
	context TEXT,
	ip ADDRESS INTEGER,
	symbol INTEGER, -- symbol, dso, build_id and file are ids of _names
	dso INTEGER,
	build_id INTEGER,
	file INTEGER,
	line INTEGER,
	inlined INTEGER,
	inferred INTEGER
);

CREATE TABLE _stacks (
	id INTEGER PRIMARY KEY,
	depth INTEGER,
	trusted INTEGER,
	ending TEXT,
	needed_bytes INTEGER, -- NULL or 0 if unknown
	frames TEXT -- JSON array of ids of _frames, leaf first
);

CREATE TABLE _mappings (
	id INTEGER PRIMARY KEY,
	pid INTEGER,
	start ADDRESS INTEGER,
	end ADDRESS INTEGER,
	offset ADDRESS INTEGER,
	executable INTEGER,
	path INTEGER, -- path and build_id are ids of _names
	build_id INTEGER,
	first_ts TIMESTAMP INTEGER,
	last_ts TIMESTAMP INTEGER,
	protection INTEGER
);

CREATE TABLE _problems (trace_id INTEGER, kind TEXT, count INTEGER, detail TEXT);

-- For a trace with a persistent ring buffer: adding `shift` to an address of `buffer` between `first`
-- and `last` gives the address in the saved kallsyms. Each buffer with events has a row.
CREATE TABLE _boot_maps (trace_id INTEGER, buffer INTEGER, first INTEGER, last INTEGER, shift INTEGER);

-- These keep the work for one trace independent of the number of traces.
CREATE INDEX _traces_by_kallsyms ON _traces (kallsyms_id);
CREATE INDEX _ranges_by_last ON _ranges (space, last);
CREATE INDEX _problems_by_trace ON _problems (trace_id);
CREATE INDEX _boot_maps_by_trace ON _boot_maps (trace_id);

-- The offset between two traces of one run, once in each direction.
CREATE TABLE _clock_offsets (
	trace_id INTEGER,
	reference_id INTEGER,
	offset DURATION INTEGER,
	uncertainty DURATION INTEGER,
	method TEXT,
	PRIMARY KEY (trace_id, reference_id)
) WITHOUT ROWID;

-- A kallsyms is stored once, however many traces use it, in chunks of lines of one module. `lines` is
-- a JSON object from type letter and name to the offset from `base`.
CREATE TABLE _kallsyms_files (id INTEGER PRIMARY KEY, digest TEXT UNIQUE);
CREATE TABLE _kallsyms (kallsyms_id INTEGER, module TEXT, base INTEGER, lines TEXT);
CREATE INDEX _kallsyms_by_file ON _kallsyms (kallsyms_id);

-- The generated views, each with the SQL that it had in sqlite_schema when it was written.
CREATE TABLE _views (name TEXT PRIMARY KEY COLLATE NOCASE, sql TEXT) WITHOUT ROWID;

-- The indexes requested with `tracedb index`, which are also created on later tables.
CREATE TABLE _indexes (view TEXT, columns TEXT, PRIMARY KEY (view, columns)) WITHOUT ROWID;

-- The names of intervals. They are not in _names, whose ranges an upgrade cannot extend.
CREATE TABLE _interval_names (id INTEGER PRIMARY KEY, text TEXT);

-- A span of any kind, except system calls with an entry. `id`, `tid`, `ctx`, `stack` and `number` are
-- those of its begin event, or without one, of its end event.
CREATE TABLE _spans (
	id INTEGER PRIMARY KEY,
	ts TIMESTAMP INTEGER,
	tid INTEGER,
	ctx INTEGER,
	kind TEXT,
	name INTEGER, -- an id of _interval_names, or for a system call of _syscall_types
	dur DURATION INTEGER,
	truncation INTEGER, -- an enum span_truncation
	stack INTEGER,
	end_id INTEGER,
	number INTEGER, -- of an interrupt, for example
	result INTEGER -- a value of the end event
);

-- The further columns of the span `id`, of the kind block. Its `result` is the request's error.
CREATE TABLE _block_requests (
	id INTEGER PRIMARY KEY,
	dev INTEGER, -- the kernel's dev_t
	sector INTEGER,
	bytes INTEGER,
	rwbs INTEGER, -- an id of _interval_names
	queue_dur DURATION INTEGER
);

-- A system call, by the id of its entry. Without an exit, `ret` is NULL and `dur` a lower bound.
CREATE TABLE _syscalls (
	id INTEGER PRIMARY KEY,
	type INTEGER, -- an id of _syscall_types
	dur DURATION INTEGER,
	ret INTEGER,
	ts TIMESTAMP INTEGER,
	tid INTEGER,
	ctx INTEGER,
	stack INTEGER
);

-- A system call number in one ABI. Calls refer to it before their ABI is known: see syscall_namer.h.
CREATE TABLE _syscall_types (id INTEGER PRIMARY KEY, name TEXT, nr INTEGER);

-- A row for each table of page faults in a trace. The enums are those of fault_schema.h.
CREATE TABLE _fault_types (
	table_id INTEGER,
	last_id INTEGER, -- the trace's last event id, by which an event finds its row
	trace_id INTEGER,
	rank INTEGER, -- of the types that record a fault, the lowest counts
	recorded_modes INTEGER, -- this and counted_modes are masks of enum fault_mode
	counted_modes INTEGER,
	outcome INTEGER, -- of a fault without a row in _faults
	only_counts INTEGER, -- 1 for a group read
	kernel_floor INTEGER, -- the lowest kernel address; NULL if unknown
	code_mask INTEGER, -- the bits of an error code that _fault_codes is keyed by
	PRIMARY KEY (table_id, last_id, trace_id)
) WITHOUT ROWID;

-- The meaning of the fault tracepoints' error codes on the trace's architecture.
CREATE TABLE _fault_codes (
	trace_id INTEGER,
	code INTEGER,
	access TEXT,
	present INTEGER,
	PRIMARY KEY (trace_id, code)
) WITHOUT ROWID;

-- The faults to which other events add an outcome or a duration, by the id of the fault's event.
CREATE TABLE _faults (id INTEGER PRIMARY KEY, outcome INTEGER, dur DURATION INTEGER);

-- An interval of one thread in one scheduler state; see state_interval.h. The rows are in the order
-- in which their ends were found, so ids rise with time only within a thread.
CREATE TABLE _thread_states (
	id INTEGER PRIMARY KEY,
	ts TIMESTAMP INTEGER,
	dur DURATION INTEGER,
	ctx INTEGER,
	switch_id INTEGER, -- of the event that ends a run
	stack INTEGER,
	switch_state INTEGER, -- an id of _interval_names
	priority INTEGER,
	waker INTEGER, -- an id of _tasks
	waker_cpu INTEGER, -- of an interrupt that woke the thread; INT32_MIN if unknown
	foreign_comm TEXT -- of a thread outside perf's PID namespace
);

-- The time index of _thread_states: the ids from `first` to `last` lie between min_ts and max_ts.
CREATE TABLE _thread_state_blocks (
	id INTEGER PRIMARY KEY,
	first INTEGER,
	last INTEGER,
	min_ts INTEGER,
	max_ts INTEGER
);
