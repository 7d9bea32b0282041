#include "model/frame.h"

#include "base/text.h"

static const char *const context_names[] = {
	[CONTEXT_USER] = "user",
	[CONTEXT_KERNEL] = "kernel",
	[CONTEXT_HYPERVISOR] = "hypervisor",
	[CONTEXT_GUEST_KERNEL] = "guest-kernel",
	[CONTEXT_GUEST_USER] = "guest-user",
};

static const char *const ending_names[] = {
	[ENDING_UNKNOWN] = "unknown",
	[ENDING_COMPLETE] = "complete",
	[ENDING_NO_FRAME_POINTER] = "no-frame-pointer",
	[ENDING_SNAPSHOT_FULL] = "snapshot-full",
	[ENDING_SNAPSHOT_SHORT] = "snapshot-short",
	[ENDING_MAX_DEPTH] = "max-depth",
	[ENDING_MISSING_BINARY] = "missing-binary",
	[ENDING_NO_UNWIND_INFO] = "no-unwind-info",
};

const char *context_get_name(enum context context)
{
	return context_names[context];
}

const char *stack_ending_get_name(enum stack_ending ending)
{
	return ending_names[ending];
}

enum context context_from_name(const char *name)
{
	return text_find_index(context_names, G_N_ELEMENTS(context_names), name);
}

enum stack_ending stack_ending_from_name(const char *name)
{
	return text_find_index(ending_names, G_N_ELEMENTS(ending_names), name);
}

char *frame_format_placeholder(const struct frame *frame)
{
	const char *dso = frame->dso ?: "unknown";

	return *dso == '[' ? g_strdup(dso) : g_strdup_printf("[%s]", text_get_basename(dso));
}
