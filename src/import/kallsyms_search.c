#include "import/kallsyms_search.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/format_limits.h"
#include "formats/reader_table.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/kernel/vmlinux.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>

#define REMEDY                                                                                     \
	"pass the recording machine's /proc/kallsyms, saved as root, with --kallsyms, or its --vmlinux"

/* The origin of a symbol source, in order of increasing validation before it is used. */
enum trust_level {
	TRUST_EMBEDDED,	     /* part of the recording */
	TRUST_USER_SUPPLIED, /* named by an option; must not contradict the recording */
	TRUST_BUILD_ID,	     /* found by the kernel's build id */
	TRUST_SAME_BOOT,     /* must match the recorded addresses exactly */
};

struct kallsyms_finder {
	struct kernel_symbols *best;
	struct kernel_search *search;
	struct recording *recording;
	const struct kernel_layout *layout;
	bool unverified;
};

static GString *read_text(int fd, GError **error)
{
	AUTO_CLOSE const int guarded_fd = fd;

	if (guarded_fd < 0) {
		fail(error, "%s", g_strerror(errno));
		return NULL;
	}
	return file_read_all(guarded_fd, MAX_SECTION_SIZE, error);
}

static struct kallsyms *parse_kallsyms_option(const struct kernel_search *search)
{
	return kallsyms_parse(
		g_string_new_len(search->given_kallsyms->str, (gssize)search->given_kallsyms->len));
}

static bool check_kallsyms(struct kernel_search *search, GError **error)
{
	search->given_kallsyms =
		read_text(open(search->options->kallsyms, O_RDONLY | O_CLOEXEC), error);
	if (!search->given_kallsyms)
		return false;

	const GString *text = search->given_kallsyms;
	g_autoptr(Kallsyms) start =
		kallsyms_parse(g_string_new_len(text->str, (gssize)MIN(text->len, 1 << 16)));

	if (start->lines->len)
		return true;
	if (!text->len)
		return fail(
			error,
			"it is empty; save it with cat, as scp and tar read it as an empty file");
	return fail(error, "it has no line like 'ffffffff81000000 T _text'%s",
		    memchr(text->str, 0, text->len) ? "; is it compressed, binary or UTF-16?" : "");
}

bool kernel_search_check(struct kernel_search *search, GError **error)
{
	const struct import_options *options = search->options;
	struct build_id id;

	for (const char *const *path = search->paths; *path; path++)
		g_queue_push_tail(&search->candidate_paths, (char *)*path);
	if (options->kallsyms && !check_kallsyms(search, error)) {
		g_prefix_error(error, "--kallsyms %s: ", options->kallsyms);
		return false;
	}
	if (options->symbols.symfs && !g_file_test(options->symbols.symfs, G_FILE_TEST_IS_DIR))
		return fail(error, "--symfs %s: not a directory or an archive",
			    options->symbols.symfs);

	g_autoptr(Kallsyms) image =
		options->vmlinux ? vmlinux_read(options->vmlinux, &id, error) : NULL;

	return image || !options->vmlinux;
}

void kernel_search_deinit(struct kernel_search *search)
{
	if (search->given_kallsyms)
		g_string_free(search->given_kallsyms, TRUE);
	g_queue_clear(&search->candidate_paths);
}

void kernel_symbols_deinit(struct kernel_symbols *symbols)
{
	g_clear_pointer(&symbols->kallsyms, kallsyms_destroy);
	g_clear_pointer(&symbols->source, g_free);
}

static void set_best_source(struct kallsyms_finder *finder, struct kallsyms *kallsyms,
			    const char *source, const struct kernel_match *fit)
{
	kernel_symbols_deinit(finder->best);
	*finder->best = (struct kernel_symbols){ kallsyms, g_strdup(source), fit };
	if (fit)
		finder->best->placement = fit->placement;
}

static void warn_rejected_source(struct kallsyms_finder *finder, const char *source,
				 const char *reason)
{
	diagnostics_add(&finder->recording->diagnostics, DIAGNOSTIC_KERNEL_SYMBOLS, 1,
			"%s is not used: %s; " REMEDY, source, reason);
}

/* Takes ownership of `candidate`, which may be NULL. Returns whether the search is complete. */
static bool try_kallsyms(struct kallsyms_finder *finder, struct kallsyms *candidate,
			 const char *source, enum trust_level trust_level)
{
	g_autoptr(Kallsyms) kallsyms = candidate;
	g_autoptr(GError) reason = NULL;
	struct kernel_match fit;

	if (!kallsyms || !kallsyms->lines->len)
		return false;
	if (!kernel_layout_match(finder->layout, kallsyms, &fit, &reason)) {
		if (trust_level > TRUST_USER_SUPPLIED)
			return false;
		warn_rejected_source(finder, source, reason->message);
		set_best_source(finder, g_steal_pointer(&kallsyms), source, NULL);
		return false;
	}
	if ((trust_level > TRUST_USER_SUPPLIED && !fit.has_reference) ||
	    (trust_level == TRUST_SAME_BOOT &&
	     (fit.placement.shift || !fit.placement.with_modules)))
		return false;
	if (!finder->best->usable || fit.placement.with_modules) {
		set_best_source(finder, g_steal_pointer(&kallsyms), source, &fit);
		finder->unverified = trust_level == TRUST_USER_SUPPLIED && !fit.has_reference;
	}
	return fit.placement.with_modules || trust_level == TRUST_USER_SUPPLIED;
}

/* The running kernel's addresses, and perf's copies of them, are privileged whatever their mode. */
static void make_database_private(struct kallsyms_finder *finder)
{
	const struct stat private_file = { .st_uid = geteuid() };
	g_autoptr(GError) error = NULL;

	if (transaction_restrict(finder->search->transaction, &private_file, &error))
		return;
	warn_rejected_source(finder, finder->best->source, error->message);
	kernel_symbols_deinit(finder->best);
	*finder->best = (struct kernel_symbols){ 0 };
}

static bool try_file(struct kallsyms_finder *finder, const char *path, enum trust_level trust_level)
{
	GString *text = read_text(file_open_regular(path), NULL);

	if (!text)
		return false;

	const bool done = try_kallsyms(finder, kallsyms_parse(text), path, trust_level);

	if (!g_strcmp0(finder->best->source, path))
		make_database_private(finder);
	return done;
}

static bool try_embedded_kallsyms(struct kallsyms_finder *finder, struct recording *recording,
				  enum trust_level trust_level)
{
	g_autofree char *source = g_strconcat(
		"the kallsyms in ",
		trust_level == TRUST_EMBEDDED ? "the recording" : recording->path, NULL);

	if (!recording->kallsyms)
		return false;
	return try_kallsyms(finder, kallsyms_parse(g_steal_pointer(&recording->kallsyms)), source,
			    trust_level);
}

static bool try_vmlinux(struct kallsyms_finder *finder, const char *path)
{
	struct build_id id = { 0 };
	g_autoptr(Kallsyms) kallsyms = vmlinux_read(path, &id, NULL);

	if (id.size && finder->recording->kernel_build_id.size &&
	    !build_id_equal(&id, &finder->recording->kernel_build_id))
		warn_rejected_source(finder, path,
				     "its build id differs from that of the recorded kernel");
	else if (!finder->layout->reference)
		warn_rejected_source(
			finder, path,
			"the recording has no kernel load address to derive the KASLR offset from");
	else
		return try_kallsyms(finder, g_steal_pointer(&kallsyms), path, TRUST_USER_SUPPLIED);
	return false;
}

static bool try_other_recordings(struct kallsyms_finder *finder)
{
	struct kernel_search *search = finder->search;
	const struct recording *current = finder->recording;

	for (GList *link = search->candidate_paths.head, *next; link; link = next) {
		const char *path = link->data;

		next = link->next;
		if (!strcmp(path, current->path))
			continue;

		const bool is_file =
			strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
		g_autoptr(Recording) other = is_file ? recording_open(path, NULL) : NULL;

		if (!other || !other->kallsyms)
			g_queue_delete_link(&search->candidate_paths, link);
		else if (!text_differs(current->kernel, other->kernel) &&
			 !text_differs(current->hostname, other->hostname) &&
			 try_embedded_kallsyms(finder, other, TRUST_SAME_BOOT))
			return true;
	}
	return false;
}

static bool try_build_id_cache(struct kallsyms_finder *finder)
{
	const struct build_id *id = &finder->recording->kernel_build_id;
	const struct symbol_options *options = &finder->search->options->symbols;
	g_autofree char *symfs_cache =
		options->symfs ? g_build_filename(options->symfs, ".debug", NULL) : NULL;
	const char *const caches[] = { options->symfs, symfs_cache, options->build_id_cache };
	g_autofree char *hex = build_id_to_string(id);

	for (size_t i = 0; hex && i < G_N_ELEMENTS(caches); i++) {
		if (!caches[i])
			continue;

		g_autofree char *path =
			g_strconcat(caches[i], "/[kernel.kallsyms]/", hex, "/kallsyms", NULL);

		if (try_file(finder, path, TRUST_BUILD_ID))
			return true;
	}
	return false;
}

bool kernel_is_running(const struct recording *recording)
{
	const struct build_id id = read_running_kernel_build_id();
	struct utsname host;

	if (recording->kernel_build_id.size)
		return build_id_equal(&id, &recording->kernel_build_id);
	return !uname(&host) && !g_strcmp0(recording->kernel, host.release) &&
	       !g_strcmp0(recording->hostname, host.nodename);
}

/* A piped recording has no build id, so its kernel addresses must match instead. */
static bool try_running_kernel(struct kallsyms_finder *finder)
{
	const struct recording *recording = finder->recording;

	if (!kernel_is_running(recording))
		return false;
	return try_file(finder, "/proc/kallsyms",
			recording->kernel_build_id.size ? TRUST_BUILD_ID : TRUST_SAME_BOOT);
}

static bool try_user_sources(struct kallsyms_finder *finder)
{
	const struct kernel_search *search = finder->search;
	const struct import_options *options = search->options;

	if (options->kallsyms && try_kallsyms(finder, parse_kallsyms_option(search),
					      options->kallsyms, TRUST_USER_SUPPLIED))
		return true;
	if (!options->vmlinux)
		return false;
	return try_vmlinux(finder, options->vmlinux);
}

static bool try_implicit_sources(struct kallsyms_finder *finder)
{
	g_autofree char *kcore =
		g_build_filename(finder->recording->path, "kcore_dir", "kallsyms", NULL);

	if (try_file(finder, kcore, TRUST_EMBEDDED))
		return true;
	if (!finder->layout->reference)
		return false;
	if (try_other_recordings(finder))
		return true;
	if (try_build_id_cache(finder))
		return true;
	return try_running_kernel(finder);
}

static void add_symbol_diagnostics(const struct kallsyms_finder *finder)
{
	const struct kernel_symbols *best = finder->best;
	struct diagnostics *diagnostics = &finder->recording->diagnostics;

	if (!best->usable)
		return;
	if (best->kallsyms->malformed)
		diagnostics_add(diagnostics, DIAGNOSTIC_KALLSYMS_LINES, best->kallsyms->malformed,
				"lines of %s are not 'ADDRESS TYPE NAME', and were skipped",
				best->source);
	if (finder->unverified)
		diagnostics_add(
			diagnostics, DIAGNOSTIC_KERNEL_SYMBOLS, 1,
			"the recording has no kernel load address, so %s is valid only if it is from the same boot",
			best->source);
	if (!best->placement.with_modules)
		diagnostics_add(
			diagnostics, DIAGNOSTIC_KERNEL_SYMBOLS, 1,
			"%s is not from the recorded boot: kernel symbols are relocated, but modules have none; for those, pass a kallsyms of that boot",
			best->source);
}

void kernel_symbols_find(struct kernel_symbols *symbols, struct kernel_search *search,
			 struct recording *recording, const struct kernel_layout *layout)
{
	struct kallsyms_finder finder = {
		.best = symbols, .search = search, .recording = recording, .layout = layout
	};

	bool found = try_embedded_kallsyms(&finder, recording, TRUST_EMBEDDED);

	if (!found)
		found = try_user_sources(&finder);
	if (!found)
		try_implicit_sources(&finder);
	add_symbol_diagnostics(&finder);
	if (!symbols->usable)
		return;

	const uint64_t start = kallsyms_find_address(symbols->kallsyms, "_stext");

	symbols->kernel_start = start ? start + symbols->placement.shift : 0;
}

void kernel_symbols_report_missing(struct recording *recording)
{
	diagnostics_add(
		&recording->diagnostics, DIAGNOSTIC_KERNEL_SYMBOLS, 1,
		"kernel addresses have no names, as no symbols of this kernel were found; " REMEDY);
}
