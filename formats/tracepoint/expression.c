#include "formats/tracepoint/expression.h"

#include <inttypes.h>

static const struct number unknown = { .is_unknown = true };

static struct c_type promote_type(struct c_type type)
{
	return type.size < 4 ? (struct c_type){ 4, true } : type;
}

struct c_type c_type_get_common(struct c_type left, struct c_type right)
{
	left = promote_type(left);
	right = promote_type(right);
	if (left.size != right.size)
		return left.size > right.size ? left : right;
	return left.is_signed || right.is_pointer ? right : left;
}

static int64_t convert_value(uint64_t value, struct c_type type)
{
	value &= UINT64_MAX >> (64 - 8 * type.size);
	return type.is_signed ? sign_extend(value, type.size) : (int64_t)value;
}

const struct expression *expression_strip_casts(const struct expression *expression)
{
	while (expression->operation == OP_CAST)
		expression = expression->operands[0];
	return expression;
}

const struct field_value *expression_get_field(const struct expression *expression,
					       const struct print_record *record)
{
	expression = expression_strip_casts(expression);
	return expression->operation == OP_FIELD ? &record->values[expression->value] : NULL;
}

static const struct field *get_operand_field(const struct expression *expression,
					     const struct print_record *record)
{
	return &record->format->fields[expression_strip_casts(expression)->value];
}

struct bytes expression_get_bytes(const struct expression *expression,
				  const struct print_record *record, uint8_t scratch[8])
{
	const struct field_value *value = expression_get_field(expression, record);

	if (!value || !value->known)
		return (struct bytes){ 0 };

	const struct field *field = get_operand_field(expression, record);

	if (field->type != FIELD_INTEGER)
		return value->bytes;
	store_uint(scratch, field->size, value->integer, record->big_endian);
	return (struct bytes){ scratch, field->size };
}

static struct number evaluate_element(const struct expression *expression,
				      const struct print_record *record)
{
	const struct expression *array = expression->operands[0];
	const struct number index = expression_evaluate(expression->operands[1], record);
	const struct field_value *value = expression_get_field(array, record);
	const size_t size = expression->type.size;

	if (!value || !value->known || index.is_unknown ||
	    get_operand_field(array, record)->type == FIELD_INTEGER)
		return unknown;
	/* Text is stored without its terminating NUL. */
	if (get_operand_field(array, record)->type == FIELD_TEXT &&
	    (uint64_t)index.value == value->bytes.size && size == 1)
		return (struct number){ 0 };
	if ((uint64_t)index.value >= value->bytes.size / size)
		return unknown;
	return (struct number){ convert_value(
		load_uint(value->bytes.data + index.value * size, size, record->big_endian),
		expression->type) };
}

static struct number evaluate_field(const struct expression *expression,
				    const struct print_record *record)
{
	const struct field_value *value = &record->values[expression->value];
	const struct field *field = &record->format->fields[expression->value];

	if (!value->known)
		return unknown;
	if (expression->operation == OP_LENGTH)
		return (struct number){ (int64_t)value->bytes.size + (field->type == FIELD_TEXT) };
	return field->type == FIELD_INTEGER ? (struct number){ value->integer } : unknown;
}

static uint64_t evaluate_division(enum operation operation, uint64_t left, uint64_t right,
				  bool is_signed)
{
	if (!is_signed)
		return operation == OP_DIVIDE ? left / right : left % right;
	if (right == UINT64_MAX)
		return operation == OP_DIVIDE ? -left : 0;
	return operation == OP_DIVIDE ? (int64_t)left / (int64_t)right
				      : (int64_t)left % (int64_t)right;
}

static uint64_t apply_operator(enum operation operation, uint64_t left, uint64_t right,
			       bool is_signed)
{
	const uint64_t bias = is_signed ? 1ULL << 63 : 0;

	/* clang-format off */
	switch (operation) {
	case OP_NOT:       return !right;
	case OP_INVERT:    return ~right;
	case OP_MULTIPLY:  return left * right;
	case OP_ADD:       return left + right;
	case OP_SUBTRACT:  return left - right;
	case OP_AND:       return left & right;
	case OP_XOR:       return left ^ right;
	case OP_OR:        return left | right;
	case OP_SHIFT_LEFT:      return left << right;
	case OP_SHIFT_RIGHT:     return left & bias ? ~(~left >> right) : left >> right;
	case OP_LESS:      return left + bias < right + bias;
	case OP_GREATER:   return left + bias > right + bias;
	case OP_LESS_EQUAL:   return left + bias <= right + bias;
	case OP_GREATER_EQUAL:  return left + bias >= right + bias;
	case OP_EQUAL:     return left == right;
	case OP_NOT_EQUAL:   return left != right;
	case OP_LOGICAL_AND:      return left && right;
	case OP_LOGICAL_OR:    return left || right;
	default:           return evaluate_division(operation, left, right, is_signed);
	}
	/* clang-format on */
}

/* Pointer arithmetic scales by the element size, which the format does not give. */
static bool is_scaled_pointer_arithmetic(const struct expression *expression)
{
	return (expression->operation == OP_ADD || expression->operation == OP_SUBTRACT) &&
	       expression->type.is_pointer && expression->type.element_size != 1;
}

static struct number evaluate_operator(const struct expression *expression,
				       const struct print_record *record)
{
	const enum operation operation = expression->operation;
	const struct expression *const *operands = expression->operands;
	const struct number left = expression_evaluate(operands[0], record);

	if (!left.is_unknown && operation == (left.value ? OP_LOGICAL_OR : OP_LOGICAL_AND))
		return (struct number){ left.value != 0 };

	const struct number right = expression_evaluate(operands[1], record);
	const bool shifts = operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT;
	const struct c_type type =
		shifts ? expression->type : c_type_get_common(operands[0]->type, operands[1]->type);
	const uint64_t second = shifts ? right.value : convert_value(right.value, type);

	if (shifts ? second > 63 : !second && (operation == OP_DIVIDE || operation == OP_REMAINDER))
		return unknown;
	return (struct number){
		convert_value(apply_operator(operation, convert_value(left.value, type), second,
					     type.is_signed),
			      expression->type),
		is_scaled_pointer_arithmetic(expression) || left.is_unknown || right.is_unknown,
	};
}

/* The selected branch of ?:, or NULL if the condition is unknown. */
static const struct expression *select_branch(const struct expression *conditional,
					      const struct print_record *record)
{
	const struct number condition = expression_evaluate(conditional->operands[0], record);

	return condition.is_unknown ? NULL : conditional->operands[condition.value ? 1 : 2];
}

static struct number evaluate_as_type(const struct expression *operand, struct c_type type,
				      const struct print_record *record)
{
	const struct number number = operand ? expression_evaluate(operand, record) : unknown;

	return (struct number){ convert_value(number.value, type), number.is_unknown };
}

struct number expression_evaluate(const struct expression *expression,
				  const struct print_record *record)
{
	switch (expression->operation) {
	case OP_CONSTANT:
		return (struct number){ expression->value };
	case OP_NAME:
	case OP_STRING:
	case OP_HELPER:
		return unknown;
	case OP_FIELD:
	case OP_LENGTH:
		return evaluate_field(expression, record);
	case OP_ELEMENT:
		return evaluate_element(expression, record);
	case OP_CAST:
		return evaluate_as_type(expression->operands[0], expression->type, record);
	case OP_CONDITIONAL:
		return evaluate_as_type(select_branch(expression, record), expression->type,
					record);
	default:
		return evaluate_operator(expression, record);
	}
}

static bool try_evaluate(const struct expression *expression, const struct print_record *record,
			 uint64_t *value)
{
	const struct number number = expression_evaluate(expression, record);

	*value = number.value;
	return !number.is_unknown;
}

/* As the kernel's trace_print_array_seq(). */
static void append_elements(GString *out, struct bytes data, size_t element_size, bool big_endian)
{
	g_string_append_c(out, '{');
	for (size_t offset = 0; offset < data.size; offset += element_size)
		g_string_append_printf(out, "%s0x%" PRIx64, offset ? "," : "",
				       load_uint(data.data + offset, element_size, big_endian));
	g_string_append_c(out, '}');
}

static bool append_helper(GString *out, const struct expression *call,
			  const struct print_record *record)
{
	uint64_t number = UINT64_MAX,
		 size = call->helper_type >= HELPER_BITMASK ? call->type.size : 1;
	uint8_t scratch[8];

	if (call->helper_type <= HELPER_SYMBOLIC) {
		if (!try_evaluate(call->operands[0], record, &number))
			return false;
		print_helper_append_number(out, call->helper, number);
		return true;
	}

	struct bytes data = expression_get_bytes(call->operands[0], record, scratch);

	if (!data.data ||
	    (call->operands[1] && !try_evaluate(call->operands[1], record, &number)) ||
	    (call->operands[2] && !try_evaluate(call->operands[2], record, &size)) ||
	    (size != 1 && size != 2 && size != 4 && size != 8))
		return false;
	data.size = MIN(number, data.size / size) * size;
	if (call->helper_type == HELPER_DYNAMIC_ARRAY)
		append_elements(out, data, size, record->big_endian);
	else
		print_helper_append_bytes(out, call->helper, data, size);
	return true;
}

/*
 * Appends the constant kernel string at `pointer`, or else the address in hex, as trace-cmd does.
 */
static bool append_string_at(GString *out, const struct expression *pointer,
			     const struct print_record *record)
{
	uint64_t address;

	if (!try_evaluate(pointer, record, &address))
		return false;

	const char *text = printk_strings_find(record->strings, record->boot_map, address);

	if (text)
		g_string_append(out, text);
	else if (pointer->operation == OP_CONSTANT && !address)
		g_string_append(out, "(null)");
	else
		g_string_append_printf(out, "%" PRIx64, address);
	return true;
}

static bool append_text(GString *out, const struct expression *expression,
			const struct print_record *record)
{
	uint8_t scratch[8];

	expression = expression_strip_casts(expression);
	if (expression->operation == OP_CONDITIONAL) {
		expression = select_branch(expression, record);
		return expression && append_text(out, expression, record);
	}
	if (expression->operation == OP_HELPER)
		return append_helper(out, expression, record);
	if (expression->operation == OP_STRING)
		return g_string_append(out, expression->text);
	if (expression->operation != OP_FIELD ||
	    get_operand_field(expression, record)->type == FIELD_INTEGER)
		return append_string_at(out, expression, record);

	const struct bytes text = expression_get_bytes(expression, record, scratch);

	if (text.data)
		g_string_append_len(out, (const char *)text.data,
				    (gssize)strnlen((const char *)text.data, text.size));
	return text.data;
}

bool expression_append_text(GString *out, const struct expression *expression,
			    const struct print_record *record)
{
	if (append_text(out, expression, record))
		return true;
	g_string_append_c(out, '?');
	return false;
}
