/* A span, instant or counter on a timeline track, and the sink that receives them. */
#pragma once

#include "store/read/trace.h"

/* The spans of one track nest. */
enum track_kind {
	TRACK_THREAD,
	TRACK_MARKERS, /* a thread's markers, if they could overlap its calls */
	TRACK_STATES,  /* a thread's scheduler states */
	TRACK_CPU,
	TRACK_LOSSES, /* a CPU's lost events */
};

enum item_shape {
	ITEM_SPAN,
	ITEM_INSTANT,
	ITEM_UNFINISHED, /* a span truncated by the end of the trace */
	ITEM_COUNTER,	 /* `values` holds only the counter value */
	ITEM_ASYNC_BEGIN,
	ITEM_ASYNC_END,
};

struct track_item {
	enum item_shape shape;
	enum track_kind track;
	const struct stored_task *task;
	int32_t cpu; /* or UNKNOWN_ID */
	const char *category;
	const char *name;
	int64_t ts;
	int64_t dur;
	const char *cookie; /* together with `name`, pairs the ends of an asynchronous span */
	/* ftrace instance of a call or loss; spans of two instances need not nest */
	uint8_t buffer;

	/* Attributes. A NULL value is unknown. */
	const struct column *keys;
	const struct value *values;
	size_t count;
};

/* Sets the attributes of `item` from two arrays of equal length. */
#define ITEM_DETAILS(item, key_array, value_array)                                                 \
	((item).keys = (key_array), (item).values = (value_array),                                 \
	 (item).count = G_N_ELEMENTS(value_array))

/* `item` is valid only during the callback. */
struct track_sink {
	bool (*put)(struct track_sink *sink, const struct track_item *item, GError **error);
};
