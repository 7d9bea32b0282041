#include "analysis/profile/profile_irq.h"

#include "store/read/scan.h"
#include "symbolize/kernel/kernel_symbol_class.h"

const char *irq_level_get_name(enum irq_level level)
{
	static const char *const names[] = { NULL, "task", "softirq", "hardirq", "nmi" };

	return names[level];
}

enum irq_level irq_level_from_flags(uint8_t flags)
{
	return flags & TRACE_FLAG_NMI	    ? IRQ_LEVEL_NMI
	       : flags & TRACE_FLAG_HARDIRQ ? IRQ_LEVEL_HARDIRQ
	       : flags & TRACE_FLAG_SOFTIRQ ? IRQ_LEVEL_SOFTIRQ
					    : IRQ_LEVEL_TASK;
}

static enum irq_level irq_level_from_symbol(const char *name)
{
	if (kernel_symbol_has_class(name, KSYM_SOFTIRQ))
		return IRQ_LEVEL_SOFTIRQ;
	if (kernel_symbol_has_class(name, KSYM_NMI))
		return IRQ_LEVEL_NMI;
	if (kernel_symbol_has_class(name, KSYM_HARDIRQ))
		return IRQ_LEVEL_HARDIRQ;
	if (kernel_symbol_has_class(name, KSYM_IRQ_RETURN))
		return IRQ_LEVEL_TASK;
	return IRQ_LEVEL_UNKNOWN;
}

static enum irq_level irq_level_from_frame(struct dense_array *cache,
					   const struct display_frame *frame)
{
	uint8_t *cached_level = dense_array_get(cache, uint8_t, frame->function);

	if (!*cached_level)
		*cached_level = irq_level_from_symbol(frame->name) + 1;
	return *cached_level - 1;
}

enum irq_level irq_level_from_stack(struct dense_array *cache, const struct display_stack *stack)
{
	bool is_symbolized = false;

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct display_frame *frame = stack->frames[i];

		if (frame->frame.context != CONTEXT_KERNEL) {
			is_symbolized |= !i && frame->frame.context == CONTEXT_USER;
			break;
		}
		if (irq_level_from_frame(cache, frame))
			return irq_level_from_frame(cache, frame);
		is_symbolized |= stack->recorded && frame->frame.symbol;
	}
	return is_symbolized ? IRQ_LEVEL_TASK : IRQ_LEVEL_UNKNOWN;
}
