#include "analysis/profile/parent_matcher.h"

#include "symbolize/kernel/kernel_symbol_class.h"

enum parent_match {
	PARENT_NOT_CACHED,
	PARENT_NONE,
	PARENT_REGEX,
	PARENT_SYSCALL,
	PARENT_PAGE_FAULT,
};

bool parent_matcher_init(struct parent_matcher *parents, const char *pattern, GError **error)
{
	char reason[128];

	*parents = (struct parent_matcher){ 0 };
	if (!pattern)
		return true;

	const int status = regcomp(&parents->regex, pattern, REG_EXTENDED | REG_NOSUB);

	if (status) {
		regerror(status, &parents->regex, reason, sizeof(reason));
		return fail_with_code(error, ERROR_USAGE, "cannot use '%s' for --parent: %s",
				      pattern, reason);
	}
	parents->has_regex = true;
	return true;
}

void parent_matcher_deinit(struct parent_matcher *parents)
{
	if (parents->has_regex)
		regfree(&parents->regex);
	idmap_deinit(&parents->match_by_function);
}

static enum parent_match classify_frame(const struct parent_matcher *parents,
					const struct frame *frame)
{
	if (!frame->symbol)
		return PARENT_NONE;
	if (parents->has_regex)
		return regexec(&parents->regex, frame->symbol, 0, NULL, 0) ? PARENT_NONE
									   : PARENT_REGEX;
	if (frame->context != CONTEXT_KERNEL)
		return PARENT_NONE;
	if (kernel_symbol_has_class(frame->symbol, KSYM_SYSCALL))
		return PARENT_SYSCALL;
	return kernel_symbol_has_class(frame->symbol, KSYM_PAGE_FAULT) ? PARENT_PAGE_FAULT
								       : PARENT_NONE;
}

static enum parent_match get_match(struct parent_matcher *parents,
				   const struct display_frame *shown)
{
	enum parent_match match = idmap_get(&parents->match_by_function, shown->function);

	if (match == PARENT_NOT_CACHED) {
		match = classify_frame(parents, &shown->frame);
		idmap_put(&parents->match_by_function, shown->function, match);
	}
	return match;
}

/*
 * One system call or fault passes through several of the default symbols, such as __x64_sys_read
 * and __do_sys_read. Returning the outermost one keeps it in a single row.
 */
const char *parent_matcher_find(struct parent_matcher *parents, const struct display_stack *stack)
{
	const char *name = NULL;
	enum parent_match first_match = PARENT_NONE;

	for (uint32_t i = 0; i < stack->depth; i++) {
		const enum parent_match match = get_match(parents, stack->frames[i]);

		if (match == PARENT_NONE)
			continue;
		if (name && (match != first_match || parents->has_regex))
			break;
		name = stack->frames[i]->name;
		first_match = match;
	}
	return name;
}
