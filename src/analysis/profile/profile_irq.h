/* The interrupt context of an event. Contexts nest, so the innermost one applies. */
#pragma once

#include "analysis/stack_view.h"
#include "base/dense_array.h"

enum irq_level {
	IRQ_LEVEL_UNKNOWN,
	IRQ_LEVEL_TASK,
	IRQ_LEVEL_SOFTIRQ,
	IRQ_LEVEL_HARDIRQ,
	IRQ_LEVEL_NMI,
};

/* Returns NULL for IRQ_LEVEL_UNKNOWN. */
const char *irq_level_get_name(enum irq_level level);

enum irq_level irq_level_from_flags(uint8_t flags);

/* `cache` holds one byte for each function of the stack view: its enum irq_level plus one. */
enum irq_level irq_level_from_stack(struct dense_array *cache, const struct display_stack *stack);
