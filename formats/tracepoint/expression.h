/*
 * The arguments of a print format: C expressions over a record's fields, evaluated with C's types
 * and precedence, as in the kernel. libtraceevent treats every number as unsigned, misassociates a
 * - b - c and a * (b + c), and lacks ^.
 */
#pragma once

#include "formats/tracepoint/event_format.h"
#include "formats/tracepoint/print_helper.h"
#include "formats/tracepoint/printk.h"

enum operation {
	OP_CONSTANT,
	OP_NAME, /* of a kernel variable or constant, whose value is not recorded */
	OP_STRING,
	OP_FIELD,
	OP_LENGTH, /* of a dynamic field, in bytes */
	OP_ELEMENT,
	OP_CAST,
	OP_CONDITIONAL,
	OP_HELPER,

	OP_NOT, /* first arithmetic operator; a unary one ignores operand 0 */
	OP_INVERT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_ADD,
	OP_SUBTRACT,
	OP_AND,
	OP_XOR,
	OP_OR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_LESS, /* first operator whose result is 0 or 1 */
	OP_GREATER,
	OP_LESS_EQUAL,
	OP_GREATER_EQUAL,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LOGICAL_AND,
	OP_LOGICAL_OR,
};

struct c_type {
	uint8_t size;
	bool is_signed;
	bool is_pointer;
	uint8_t element_size; /* of the pointee; 0 if unknown */
	bool element_is_signed;
};

struct expression {
	enum operation operation;
	struct c_type type;
	unsigned int height;
	const struct expression *operands[3];
	int64_t value; /* a constant, or the index of a field */
	char *text;    /* a string or a name */
	enum helper_type helper_type;
	struct print_helper *helper;
};

/* The value of one field in a record. */
struct field_value {
	bool known;
	int64_t integer;
	struct bytes bytes; /* text, or an array in the recording's byte order */
	const char *name;   /* of the symbol that it points to, or NULL */
};

struct print_record {
	const struct event_format *format;
	const struct field_value *values; /* one for each of the format's fields */
	const struct printk_machine *machine;
	const struct printk_strings *strings;
	bool big_endian;
	const struct boot_map *boot_map; /* may be NULL */
};

struct number {
	int64_t value;
	bool is_unknown; /* it depends on a variable, size or field that was not recorded */
};

/* The common type of two operands under C's usual arithmetic conversions. */
struct c_type c_type_get_common(struct c_type left, struct c_type right);

/* `record` may be NULL if all operands are constants. */
struct number expression_evaluate(const struct expression *expression,
				  const struct print_record *record);

const struct expression *expression_strip_casts(const struct expression *expression);

/* The field's value, if the expression is a field under any casts; else NULL. */
const struct field_value *expression_get_field(const struct expression *expression,
					       const struct print_record *record);

/* The bytes of a field operand, with NULL data if absent. An integer is copied to `scratch`. */
struct bytes expression_get_bytes(const struct expression *expression,
				  const struct print_record *record, uint8_t scratch[8]);

/* Appends the output of %s for `expression`. If it is unknown, appends ? and returns false. */
bool expression_append_text(GString *out, const struct expression *expression,
			    const struct print_record *record);

/* Writes the low `size` bytes of a number, as load_uint() reads them. */
static inline void store_uint(uint8_t *data, size_t size, uint64_t value, bool big_endian)
{
	for (size_t i = 0; i < size; i++, value >>= 8)
		data[big_endian ? size - 1 - i : i] = (uint8_t)value;
}
