/* Spans that programs write to trace_marker. */
#include "formats/ftrace/marker.h"
#include "import/trackers/span_kinds.h"
#include "import/trackers/span_tracker.h"

struct marker_syntax {
	enum marker_type begin_type;
	enum marker_type end_type;
	enum pairing_mode mode;
	enum pairing_scope scope;
};

static const struct marker_syntax syntaxes[] = {
	{ .begin_type = MARKER_BEGIN,
	  .end_type = MARKER_END,
	  .mode = PAIR_NESTED,
	  .scope = SCOPE_THREAD },
	{ .begin_type = MARKER_ASYNC_BEGIN,
	  .end_type = MARKER_ASYNC_END,
	  .mode = PAIR_FIFO,
	  .scope = SCOPE_GLOBAL },
};

struct marker_decoder {
	const struct marker_syntax *syntax;
	GString *name;
};

static enum span_edge decode_marker(void *state, const struct scan_row *row,
				    enum span_edge edge G_GNUC_UNUSED, struct span_event *event)
{
	const struct marker_decoder *decoder = state;
	const struct marker marker = marker_parse(scan_get_text(row, 0));

	if (marker.type != decoder->syntax->begin_type && marker.type != decoder->syntax->end_type)
		return EDGE_NONE;
	if (marker.identity.start)
		event->key[0] = span_key_from_bytes(
			(struct bytes){ .data = (const uint8_t *)marker.identity.start,
					.size = marker.identity.length });
	if (marker.name.start) {
		g_string_truncate(decoder->name, 0);
		g_string_append_len(decoder->name, marker.name.start, (gssize)marker.name.length);
		event->name = decoder->name->str;
	}
	return marker.type == decoder->syntax->begin_type ? EDGE_BEGIN : EDGE_END;
}

bool marker_tracker_run(struct interval_writer *writer, GError **error)
{
	g_autoptr(GString) name = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(syntaxes); i++) {
		struct marker_decoder decoder = { .syntax = &syntaxes[i], .name = name };
		const struct span_kind kind = {
			.name = "marker",
			.pairing = {
				.mode = syntaxes[i].mode,
				.scope = syntaxes[i].scope,
				.decode_event = decode_marker,
				PAIRING_SOURCES({ .edge = EDGE_BOTH,
						  .system = "ftrace",
						  .event = "print",
						  .decode_columns = SCAN_COLUMNS("f_buf") }),
			},
		};

		if (!span_tracker_run(writer, &kind, &decoder, error))
			return false;
	}
	return true;
}
