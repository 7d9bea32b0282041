#include "import/trackers/syscall_namer.h"

#include "store/schema/span_tables.h"

#define MIN_ADDRESS 0x8000 /* the lowest load address of a program, that of 32-bit Arm */
/* On x86-64, arm64 and ppc64, a 32-bit program's stack and libraries are in this range. */
#define COMPAT_STACK_FIRST 0xf0000000
#define COMPAT_STACK_LAST 0xffffe000

/* What a call's arguments show, in ascending order of strength. */
enum argument_width {
	ARGUMENTS_SMALL,	/* none can be an address */
	ARGUMENTS_NARROW,	/* all fit in 32 bits */
	ARGUMENTS_COMPAT_STACK, /* all fit in 32 bits, and one is just below 4 GiB */
	ARGUMENTS_WIDE,
};

/* A program from its exec on. Its threads share it, and so do children until they exec. */
struct program_image {
	int64_t start_ts;
	bool by_exec;
	bool has_evidence[ABI_UNKNOWN];
};

struct narrow_run {
	struct idmap types; /* by number */
	struct program_image *image;
	enum argument_width width; /* the maximum */
};

struct thread_abi {
	struct program_image *image;
	struct narrow_run *run; /* NULL after a native call */
	const char *comm;
	bool has_native_call; /* in `image` */
};

static void run_destroy(void *run)
{
	if (run)
		idmap_deinit(&((struct narrow_run *)run)->types);
	g_free(run);
}

void syscall_namer_init(struct syscall_namer *namer, struct interval_writer *writer)
{
	*namer = (struct syscall_namer){
		.writer = writer,
		.type_table = bulk_add_fixed_table(writer->bulk, &syscall_types_spec),
		.threads = g_new0(struct thread_abi, writer->trace->thread_count),
		.images = g_ptr_array_new_with_free_func(g_free),
		.undecided_runs = g_ptr_array_new_with_free_func(run_destroy),
	};
	syscall_table_init(&namer->table, writer->trace->machine);
}

void syscall_namer_deinit(struct syscall_namer *namer)
{
	for (size_t i = 0; i < namer->writer->trace->thread_count; i++)
		run_destroy(namer->threads[i].run);
	g_free(namer->threads);
	g_ptr_array_unref(namer->undecided_runs);
	g_ptr_array_unref(namer->images);
	idmap_deinit(&namer->image_by_pid);
	idmap_deinit(&namer->native_types);
}

/* RISC-V sign-extends the registers of a 32-bit program. */
static enum argument_width classify_argument(uint64_t value, enum arch arch)
{
	if (arch == ARCH_RISCV64 && value >= (uint64_t)INT32_MIN)
		return ARGUMENTS_NARROW;
	if (value > UINT32_MAX)
		return ARGUMENTS_WIDE;
	if (value >= COMPAT_STACK_FIRST && value <= COMPAT_STACK_LAST)
		return ARGUMENTS_COMPAT_STACK;
	return value >= MIN_ADDRESS ? ARGUMENTS_NARROW : ARGUMENTS_SMALL;
}

/* Parses the integer after the separator at `*json`. strtoull() costs 5% of the tracker pass. */
static uint64_t parse_next_argument(const char **json)
{
	const bool is_negative = (*json)[1] == '-';
	uint64_t value = 0;

	for (*json += 1 + is_negative; g_ascii_isdigit(**json); ++*json)
		value = value * 10 + (uint64_t)(**json - '0');
	return is_negative ? -value : value;
}

static enum argument_width classify_arguments(const char *json, enum arch arch)
{
	enum argument_width widest = ARGUMENTS_SMALL;

	while (json && (*json == '[' || *json == ',') && widest != ARGUMENTS_WIDE) {
		const enum argument_width width =
			classify_argument(parse_next_argument(&json), arch);

		widest = MAX(widest, width);
	}
	return widest;
}

static void write_type(const struct syscall_namer *namer, int64_t id, enum syscall_abi abi,
		       int64_t nr, const char *default_name)
{
	g_autofree char *name = syscall_table_get_name(&namer->table, abi, nr);
	const struct row row = bulk_add_row(namer->writer->bulk, namer->type_table, id);

	row_set_text(namer->writer->bulk, row, COL_SYSCALL_TYPE_NAME, name ? name : default_name);
	row_set_unless(row, COL_SYSCALL_TYPE_NR, nr, INT64_MIN);
}

int64_t syscall_namer_add_native_type(struct syscall_namer *namer, int64_t nr,
				      const char *default_name)
{
	const int64_t id = interval_writer_allocate_id(namer->writer, SPACE_SYSCALL_TYPES);

	write_type(namer, id, ABI_NATIVE, nr, default_name);
	return id;
}

static void write_run(const struct syscall_namer *namer, const struct narrow_run *run,
		      enum syscall_abi abi)
{
	for (size_t i = 0; i < run->types.capacity; i++) {
		const struct idmap_slot *slot = &run->types.slots[i];

		if (slot->value)
			write_type(namer, (int64_t)slot->value, abi, (int64_t)slot->key, NULL);
	}
}

static enum syscall_abi get_image_abi(const struct program_image *image)
{
	if (image->has_evidence[ABI_NATIVE] == image->has_evidence[ABI_COMPAT])
		return ABI_UNKNOWN;
	return image->has_evidence[ABI_NATIVE] ? ABI_NATIVE : ABI_COMPAT;
}

/* Returns the ABI of the thread's current run, if the thread's own calls show it. */
static enum syscall_abi get_thread_abi(const struct thread_abi *thread)
{
	const struct narrow_run *run = thread->run;

	/* A 32-bit stack after native calls implies an exec, unless the trace records execs. */
	if (run && run->width == ARGUMENTS_COMPAT_STACK &&
	    !(run->image->by_exec && run->image->has_evidence[ABI_NATIVE]))
		return ABI_COMPAT;
	return thread->has_native_call ? ABI_NATIVE : ABI_UNKNOWN;
}

static void close_run(struct syscall_namer *namer, struct thread_abi *thread)
{
	if (!thread->run)
		return;

	const enum syscall_abi abi = get_thread_abi(thread);
	struct narrow_run *run = g_steal_pointer(&thread->run);

	if (abi == ABI_UNKNOWN) {
		g_ptr_array_add(namer->undecided_runs, run);
		return;
	}
	run->image->has_evidence[abi] = true;
	namer->has_compat_image |= abi == ABI_COMPAT;
	write_run(namer, run, abi);
	run_destroy(run);
}

static void set_image(struct syscall_namer *namer, const struct stored_task *task,
		      struct program_image *image)
{
	struct thread_abi *thread = &namer->threads[task->thread->index];

	close_run(namer, thread);
	*thread = (struct thread_abi){ .image = image, .comm = task->comm };
	if (task->thread->pid > 0)
		idmap_put_pointer(&namer->image_by_pid, (uint32_t)task->thread->pid, image);
}

static struct program_image *create_image(struct syscall_namer *namer, int64_t ts)
{
	struct program_image *image = g_new(struct program_image, 1);

	*image = (struct program_image){ .start_ts = ts };
	g_ptr_array_add(namer->images, image);
	return image;
}

/* Returns the image of a sibling thread or of the parent, or NULL. */
static struct program_image *find_inherited_image(const struct syscall_namer *namer,
						  const struct stored_task *task)
{
	const struct stored_thread *thread = task->thread;
	const bool is_new_process = thread->pid == thread->tid && thread->start_ts;

	if (thread->pid > 0 && !is_new_process)
		return idmap_get_pointer(&namer->image_by_pid, (uint32_t)thread->pid);
	if (!thread->parent)
		return NULL;

	const struct thread_abi *parent = &namer->threads[thread->parent->index];

	/* Another comm can be the result of an exec that was not recorded. */
	if (!parent->image || parent->image->start_ts > thread->start_ts ||
	    g_strcmp0(parent->comm, task->comm))
		return NULL;
	return parent->image;
}

static struct thread_abi *get_thread(struct syscall_namer *namer, const struct stored_task *task)
{
	struct thread_abi *thread = &namer->threads[task->thread->index];

	if (!thread->image) {
		struct program_image *image = find_inherited_image(namer, task);

		set_image(namer, task, image ? image : create_image(namer, task->thread->start_ts));
	}
	return thread;
}

void syscall_namer_record_possible_exec(struct syscall_namer *namer, const struct stored_task *task,
					int64_t ts)
{
	set_image(namer, task, create_image(namer, ts));
}

void syscall_namer_record_exec(struct syscall_namer *namer, const struct stored_task *task,
			       int64_t ts, enum syscall_abi abi)
{
	struct program_image *image = create_image(namer, ts);

	image->by_exec = true;
	if (abi != ABI_UNKNOWN)
		image->has_evidence[abi] = true;
	set_image(namer, task, image);
}

void syscall_namer_confirm_native(struct syscall_namer *namer, const struct stored_task *task)
{
	struct thread_abi *thread = get_thread(namer, task);

	if (thread->run) {
		/* The run can be that of a 32-bit program whose exec was not recorded. */
		const bool is_ambiguous = thread->run->width == ARGUMENTS_COMPAT_STACK &&
					  get_image_abi(thread->image) != ABI_NATIVE;

		write_run(namer, thread->run, is_ambiguous ? ABI_UNKNOWN : ABI_NATIVE);
		g_clear_pointer(&thread->run, run_destroy);
	}
	thread->has_native_call = true;
	thread->image->has_evidence[ABI_NATIVE] = true;
}

static int64_t get_native_type(struct syscall_namer *namer, int64_t nr)
{
	int64_t id = (int64_t)idmap_get(&namer->native_types, (uint64_t)nr);

	if (!id) {
		id = syscall_namer_add_native_type(namer, nr, NULL);
		idmap_put(&namer->native_types, (uint64_t)nr, (uint64_t)id);
	}
	return id;
}

static int64_t get_narrow_type(struct syscall_namer *namer, struct thread_abi *thread, int64_t nr,
			       enum argument_width width)
{
	if (!thread->run) {
		thread->run = g_new(struct narrow_run, 1);
		*thread->run = (struct narrow_run){ .image = thread->image };
	}

	struct narrow_run *run = thread->run;
	int64_t id = (int64_t)idmap_get(&run->types, (uint64_t)nr);

	run->width = MAX(run->width, width);
	if (!id) {
		id = interval_writer_allocate_id(namer->writer, SPACE_SYSCALL_TYPES);
		idmap_put(&run->types, (uint64_t)nr, (uint64_t)id);
	}
	return id;
}

static bool has_single_abi(const struct syscall_namer *namer)
{
	return namer->writer->trace->long_size != sizeof(uint64_t);
}

int64_t syscall_namer_get_type(struct syscall_namer *namer, const struct stored_task *task,
			       int64_t nr, const char *args)
{
	if (has_single_abi(namer) || syscall_table_is_x32(&namer->table, nr))
		return get_native_type(namer, nr);

	const enum argument_width width = classify_arguments(args, namer->table.arch);

	if (width != ARGUMENTS_WIDE)
		return get_narrow_type(namer, get_thread(namer, task), nr, width);
	syscall_namer_confirm_native(namer, task);
	return get_native_type(namer, nr);
}

enum syscall_abi syscall_namer_get_abi(const struct syscall_namer *namer,
				       const struct stored_task *task)
{
	const struct thread_abi *thread = &namer->threads[task->thread->index];

	if (has_single_abi(namer))
		return ABI_NATIVE;
	if (!thread->image)
		return ABI_UNKNOWN;

	const enum syscall_abi abi = get_thread_abi(thread);

	return abi == ABI_UNKNOWN ? get_image_abi(thread->image) : abi;
}

/*
 * The arguments include the unused registers, so a 32-bit program soon passes some address. Without
 * one, and without an exec or another 32-bit program in the trace, nothing suggests a second ABI.
 */
static enum syscall_abi get_final_abi(const struct syscall_namer *namer,
				      const struct narrow_run *run)
{
	const enum syscall_abi abi = get_image_abi(run->image);

	if (abi == ABI_NATIVE && run->width == ARGUMENTS_COMPAT_STACK)
		return ABI_UNKNOWN;
	if (abi != ABI_UNKNOWN || run->image->by_exec || namer->has_compat_image)
		return abi;
	return run->width == ARGUMENTS_SMALL ? ABI_NATIVE : ABI_UNKNOWN;
}

void syscall_namer_finish(struct syscall_namer *namer)
{
	for (size_t i = 0; i < namer->writer->trace->thread_count; i++)
		close_run(namer, &namer->threads[i]);
	for (size_t i = 0; i < namer->undecided_runs->len; i++) {
		const struct narrow_run *run = namer->undecided_runs->pdata[i];

		write_run(namer, run, get_final_abi(namer, run));
	}
}
