/*
 * raw_syscalls has every call. The system `syscalls` has two events for each call, which are used
 * only without raw_syscalls:sys_enter, so that no call counts twice.
 */
#include "import/trackers/syscall_sources.h"

#include "model/arch.h"

static bool is_recorded(const struct stored_type *type, const char *system, const char *pattern)
{
	return type->layout && type->rows && type->name && !g_strcmp0(type->system, system) &&
	       g_pattern_match_simple(pattern, type->name);
}

static size_t add_sources(struct syscall_sources *sources, const struct trace *trace,
			  const char *system, const char *pattern, enum syscall_event event)
{
	const size_t old_count = sources->all->len;
	const char *wildcard = strchr(pattern, '*');

	for (size_t i = 0; i < trace->types->len; i++) {
		struct stored_type *type = trace->types->pdata[i];

		if (!is_recorded(type, system, pattern))
			continue;

		const struct syscall_source source = {
			.type = type,
			.event = event,
			.call_name = wildcard ? type->name + (wildcard - pattern) : NULL,
			.has_counterpart = true,
		};

		g_ptr_array_add(sources->all, g_memdup2(&source, sizeof(source)));
		if (event == SYSCALL_EVENT_ENTER)
			g_ptr_array_add(sources->enter_types, type);
		if (event == SYSCALL_EVENT_EXIT)
			g_ptr_array_add(sources->exit_types, type);
	}
	return sources->all->len - old_count;
}

/* For a trace without raw entries: a raw exit is the counterpart of any entry, but has none. */
static void find_counterparts(const struct syscall_sources *sources, bool has_raw_exits)
{
	g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);

	/* The entries precede the exits. */
	for (size_t i = 0; i < sources->all->len; i++) {
		struct syscall_source *source = sources->all->pdata[i];

		if (source->event == SYSCALL_EVENT_ENTER) {
			source->has_counterpart = has_raw_exits;
			g_hash_table_insert(entries, (void *)source->call_name, source);
			continue;
		}

		struct syscall_source *entry =
			source->call_name ? g_hash_table_lookup(entries, source->call_name) : NULL;

		source->has_counterpart = entry;
		if (entry)
			entry->has_counterpart = true;
	}
}

/* Whether the kernel defines ARCH_TRACE_IGNORE_COMPAT_SYSCALLS. */
static bool named_events_are_native(const struct trace *trace)
{
	const enum arch arch = arch_from_machine(trace->machine);

	return arch == ARCH_X86_64 || arch == ARCH_ARM64 || arch == ARCH_S390X ||
	       arch == ARCH_RISCV64;
}

void syscall_sources_init(struct syscall_sources *sources, const struct trace *trace)
{
	*sources = (struct syscall_sources){
		.all = g_ptr_array_new_with_free_func(g_free),
		.enter_types = g_ptr_array_new(),
		.exit_types = g_ptr_array_new(),
	};

	const bool has_raw_entries =
		add_sources(sources, trace, "raw_syscalls", "sys_enter", SYSCALL_EVENT_ENTER);
	const bool has_raw_exits =
		add_sources(sources, trace, "raw_syscalls", "sys_exit", SYSCALL_EVENT_EXIT);

	if (!has_raw_entries) {
		add_sources(sources, trace, "syscalls", "sys_enter_*", SYSCALL_EVENT_ENTER);
		add_sources(sources, trace, "syscalls", "sys_exit_*", SYSCALL_EVENT_EXIT);
		find_counterparts(sources, has_raw_exits);
	} else if (named_events_are_native(trace)) {
		add_sources(sources, trace, "syscalls", "sys_enter_*", SYSCALL_EVENT_NATIVE);
	}
	add_sources(sources, trace, "sched", "sched_process_exec", SYSCALL_EVENT_EXEC);
}

void syscall_sources_deinit(struct syscall_sources *sources)
{
	g_ptr_array_unref(sources->all);
	g_ptr_array_unref(sources->enter_types);
	g_ptr_array_unref(sources->exit_types);
}

/* The field of the named events was `nr` before Linux 4.6. */
static const char *get_number_column(const struct syscall_source *source)
{
	if (!source->call_name)
		return "f_id";
	return layout_find(source->type->layout, "f___syscall_nr") ? "f___syscall_nr" : "f_nr";
}

static bool add_to_scan(struct syscall_source *source, struct scan *scan, GError **error)
{
	const struct stored_type *type = source->type;

	if (source->event == SYSCALL_EVENT_NATIVE)
		return scan_add(scan, type, NULL, source, error);
	if (source->event == SYSCALL_EVENT_EXEC)
		return scan_add(scan, type, SCAN_COLUMNS("f_pid", "f_old_pid"), source, error);
	return scan_add(scan, type,
			SCAN_COLUMNS(get_number_column(source),
				     source->event == SYSCALL_EVENT_ENTER ? "f_args" : "f_ret",
				     type->stacks ? "stack" : NULL),
			source, error);
}

bool syscall_sources_add_to_scan(const struct syscall_sources *sources, struct scan *scan,
				 GError **error)
{
	for (size_t i = 0; i < sources->all->len; i++) {
		if (!add_to_scan(sources->all->pdata[i], scan, error))
			return false;
	}
	return true;
}
