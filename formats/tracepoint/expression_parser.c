/* A recursive descent parser. It folds constants, since a table of flags may have thousands. */
#include "formats/tracepoint/expression_parser.h"

#include "formats/tracepoint/c_tokens.h"

#define MAX_NESTING 200 /* of parentheses and of the tree, to bound recursion */
#define MAX_NODES 100000

typedef const struct expression *Node;

static const struct c_type int_type = { 4, true };

/* Longer tokens precede their prefixes. */
static const struct binary_operator {
	const char *token;
	enum operation operation;
	int precedence;
} operators[] = {
	{ "||", OP_LOGICAL_OR, 1 },
	{ "&&", OP_LOGICAL_AND, 2 },
	{ "|", OP_OR, 3 },
	{ "^", OP_XOR, 4 },
	{ "&", OP_AND, 5 },
	{ "==", OP_EQUAL, 6 },
	{ "!=", OP_NOT_EQUAL, 6 },
	{ "<<", OP_SHIFT_LEFT, 8 },
	{ ">>", OP_SHIFT_RIGHT, 8 },
	{ "<=", OP_LESS_EQUAL, 7 },
	{ ">=", OP_GREATER_EQUAL, 7 },
	{ "<", OP_LESS, 7 },
	{ ">", OP_GREATER, 7 },
	{ "+", OP_ADD, 9 },
	{ "-", OP_SUBTRACT, 9 },
	{ "*", OP_MULTIPLY, 10 },
	{ "/", OP_DIVIDE, 10 },
	{ "%", OP_REMAINDER, 10 },
};

static const struct {
	const char *name;
	enum helper_type type;
	unsigned int operands;
} helpers[] = {
	{ "__print_flags", HELPER_FLAGS, 1 },	    { "__print_flags_u64", HELPER_FLAGS, 1 },
	{ "__print_symbolic", HELPER_SYMBOLIC, 1 }, { "__print_symbolic_u64", HELPER_SYMBOLIC, 1 },
	{ "__print_hex", HELPER_HEX, 2 },	    { "__print_hex_str", HELPER_HEX_STRING, 2 },
	{ "__print_array", HELPER_ARRAY, 3 },
};

static Node parse_unary(struct expression_parser *parser);

static void node_destroy(void *data)
{
	struct expression *node = data;

	print_helper_destroy(node->helper);
	g_free(node->text);
	g_free(node);
}

GPtrArray *expression_nodes_create(void)
{
	return g_ptr_array_new_with_free_func(node_destroy);
}

/* Takes ownership of the node's text and helper. Returns NULL if a required operand is NULL. */
static Node add_node(struct expression_parser *parser, struct expression node,
		     unsigned int operands)
{
	bool complete = true,
	     constant = operands && node.operation != OP_HELPER && node.operation != OP_ELEMENT;

	for (unsigned int i = 0; i < operands; i++) {
		complete &= node.operands[i] != NULL;
		constant = constant && complete && node.operands[i]->operation == OP_CONSTANT;
		if (complete)
			node.height = MAX(node.height, node.operands[i]->height + 1);
	}

	const struct number folded =
		constant ? expression_evaluate(&node, NULL) : (struct number){ 0 };

	if (constant && !folded.is_unknown)
		node = (struct expression){ OP_CONSTANT, node.type, .value = folded.value };
	g_ptr_array_add(parser->nodes, g_memdup2(&node, sizeof(node)));
	return complete && node.height < MAX_NESTING && parser->nodes->len < MAX_NODES
		       ? parser->nodes->pdata[parser->nodes->len - 1]
		       : NULL;
}

static Node add_constant(struct expression_parser *parser, int64_t value, struct c_type type)
{
	return add_node(parser, (struct expression){ OP_CONSTANT, type, .value = value }, 0);
}

static Node add_binary(struct expression_parser *parser, enum operation operation, Node left,
		       Node right)
{
	if (!left || !right)
		return NULL;

	const bool shifts = operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT;
	const struct c_type type =
		operation >= OP_LESS || operation == OP_NOT
			? int_type
			: c_type_get_common(left->type, shifts ? int_type : right->type);

	return add_node(parser, (struct expression){ operation, type, .operands = { left, right } },
			2);
}

static Node expect_token(struct expression_parser *parser, Node node, const char *token)
{
	return node && c_accept_token(&parser->position, token) ? node : NULL;
}

static struct c_type get_field_type(const struct field *field, uint8_t long_size)
{
	if (field->type == FIELD_INTEGER)
		return (struct c_type){ field->size, field->is_signed };
	return (struct c_type){ long_size, false, true, field->element_size, field->is_signed };
}

static Node parse_field(struct expression_parser *parser, enum operation operation)
{
	g_autofree char *name = c_parse_identifier(&parser->position);

	for (size_t i = 0; name && i < parser->format->field_count; i++) {
		const struct field *field = &parser->format->fields[i];
		const struct c_type type = operation == OP_LENGTH
						   ? int_type
						   : get_field_type(field, parser->long_size);

		if (!strcmp(field->name, name))
			return add_node(parser,
					(struct expression){ operation, type, .value = (int64_t)i },
					0);
	}
	return NULL;
}

/* Parses the entries { VALUE, "NAME" }. The kernel ends its tables with a nameless entry. */
static bool parse_table(struct expression_parser *parser, struct print_helper *helper)
{
	while (c_accept_token(&parser->position, ",") && c_accept_token(&parser->position, "{")) {
		const unsigned int nodes = parser->nodes->len;

		if (c_accept_token(&parser->position, "}"))
			continue;

		Node value = expect_token(parser, expression_parse(parser), ",");
		Node name = value ? expect_token(parser, expression_parse(parser), "}") : NULL;

		if (!name)
			return false;
		if (name->operation == OP_STRING && value->operation == OP_CONSTANT)
			print_helper_add(helper, value->value, name->text);
		else if (name->operation == OP_STRING && value->operation == OP_NAME)
			print_helper_add_named(helper, value->text, name->text);
		g_ptr_array_set_size(parser->nodes, (int)nodes);
	}
	return true;
}

static Node add_helper(struct expression_parser *parser, struct expression call,
		       unsigned int operands)
{
	g_autofree char *delimiter =
		call.helper_type == HELPER_FLAGS && c_accept_token(&parser->position, ",")
			? c_parse_string(&parser->position)
			: NULL;

	if (call.helper_type == HELPER_FLAGS && !delimiter)
		return NULL;
	call.operation = OP_HELPER;
	call.type = (struct c_type){ parser->long_size, false, true };
	call.helper = print_helper_create(call.helper_type, delimiter, parser->big_endian);

	Node node = add_node(parser, call, operands);

	return node && (call.helper_type > HELPER_SYMBOLIC || parse_table(parser, call.helper))
		       ? node
		       : NULL;
}

/* `suffix` is the macro's name after "__get_" or "__get_rel_". */
static Node parse_getter(struct expression_parser *parser, const char *suffix)
{
	const bool bitmask = !strcmp(suffix, "bitmask");

	if (bitmask || !strcmp(suffix, "cpumask"))
		return add_helper(parser,
				  (struct expression){
					  .helper_type = bitmask ? HELPER_BITMASK : HELPER_CPUMASK,
					  .operands = { parse_field(parser, OP_FIELD) } },
				  1);
	if (!strcmp(suffix, "dynamic_array_len"))
		return parse_field(parser, OP_LENGTH);
	if (!strcmp(suffix, "str") || !strcmp(suffix, "dynamic_array") ||
	    !strcmp(suffix, "sockaddr"))
		return parse_field(parser, OP_FIELD);
	return NULL;
}

/* The arguments of __print_dynamic_array(FIELD, ELEMENT_SIZE). */
static Node parse_dynamic_array(struct expression_parser *parser)
{
	struct expression call = { .operation = OP_HELPER,
				   .type = { .size = parser->long_size, .is_pointer = true },
				   .helper_type = HELPER_DYNAMIC_ARRAY };

	call.operands[0] = expect_token(parser, parse_field(parser, OP_FIELD), ",");
	call.operands[1] = add_constant(parser, INT32_MAX, int_type); /* all elements */
	call.operands[2] = expression_parse(parser);
	return add_node(parser, call, 3);
}

/* Parses the arguments of `name`, up to the closing parenthesis. */
static Node parse_call(struct expression_parser *parser, const char *name)
{
	if (g_str_has_prefix(name, "__get_rel_"))
		return parse_getter(parser, name + strlen("__get_rel_"));
	if (g_str_has_prefix(name, "__get_"))
		return parse_getter(parser, name + strlen("__get_"));
	if (!strcmp(name, "__print_dynamic_array"))
		return parse_dynamic_array(parser);
	if (!strcmp(name, "__builtin_expect")) {
		Node value = expect_token(parser, expression_parse(parser), ",");

		return value && expression_parse(parser) ? value : NULL;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
		struct expression call = { .helper_type = helpers[i].type };

		if (strcmp(name, helpers[i].name) != 0)
			continue;
		for (unsigned int j = 0; j < helpers[i].operands; j++) {
			if ((j && !c_accept_token(&parser->position, ",")) ||
			    !(call.operands[j] = expression_parse(parser)))
				return NULL;
		}
		return add_helper(parser, call, helpers[i].operands);
	}
	return NULL;
}

/* Starts after the opening parenthesis. */
static Node parse_sizeof(struct expression_parser *parser)
{
	struct c_type type;
	int64_t size = 0;

	if (c_parse_type(&parser->position, parser->long_size, &type)) {
		size = type.size;
	} else {
		Node node = expect_token(parser, expression_parse(parser), ")");

		if (node && node->operation == OP_FIELD)
			size = parser->format->fields[node->value].size;
		else if (node && node->operation == OP_ELEMENT)
			size = node->type.size;
	}
	return size ? add_constant(parser, size, (struct c_type){ parser->long_size }) : NULL;
}

static Node parse_identifier_expression(struct expression_parser *parser)
{
	g_autofree char *name = c_parse_identifier(&parser->position);

	if (!name)
		return NULL;
	if (!strcmp(name, "REC"))
		return c_accept_token(&parser->position, "->") ? parse_field(parser, OP_FIELD)
							       : NULL;
	if (c_accept_token(&parser->position, "("))
		return strcmp(name, "sizeof") ? expect_token(parser, parse_call(parser, name), ")")
					      : parse_sizeof(parser);
	if (!strcmp(name, "true") || !strcmp(name, "false"))
		return add_constant(parser, *name == 't', int_type);
	return add_node(parser,
			(struct expression){
				OP_NAME, { parser->long_size }, .text = g_steal_pointer(&name) },
			0);
}

/* Parses a cast or a parenthesized expression, from after the opening parenthesis. */
static Node parse_parenthesized(struct expression_parser *parser)
{
	const char *next = parser->position;
	struct c_type type;

	if (c_accept_token(&next, "REC") && c_accept_token(&next, ")") &&
	    c_accept_token(&next, "->")) {
		parser->position = next;
		return parse_field(parser, OP_FIELD);
	}
	if (!c_parse_type(&parser->position, parser->long_size, &type))
		return expect_token(parser, expression_parse(parser), ")");

	Node operand = parse_unary(parser);

	return type.size
		       ? add_node(parser,
				  (struct expression){ OP_CAST, type, .operands = { operand } }, 1)
		       : operand;
}

static Node parse_primary(struct expression_parser *parser)
{
	char *text = c_parse_string(&parser->position);
	struct c_type type;
	int64_t value;

	if (text)
		return add_node(
			parser,
			(struct expression){ OP_STRING, { parser->long_size }, .text = text }, 0);
	if (c_parse_constant(&parser->position, parser->long_size, &value, &type))
		return add_constant(parser, value, type);
	return c_accept_token(&parser->position, "(") ? parse_parenthesized(parser)
						      : parse_identifier_expression(parser);
}

static Node parse_postfix(struct expression_parser *parser)
{
	Node array = parse_primary(parser);

	if (!array || !c_accept_token(&parser->position, "["))
		return array;

	const struct c_type type = { array->type.element_size, array->type.element_is_signed };
	Node index = type.size ? expect_token(parser, expression_parse(parser), "]") : NULL;

	return add_node(parser,
			(struct expression){ OP_ELEMENT, type, .operands = { array, index } }, 2);
}

static Node parse_prefix_operator(struct expression_parser *parser)
{
	static const struct binary_operator prefixes[] = {
		{ "!", OP_NOT }, { "~", OP_INVERT }, { "-", OP_SUBTRACT }, { "+", OP_ADD }
	};

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (c_accept_token(&parser->position, prefixes[i].token))
			return add_binary(parser, prefixes[i].operation,
					  add_constant(parser, 0, int_type), parse_unary(parser));
	}
	return parse_postfix(parser);
}

static Node parse_nested(struct expression_parser *parser,
			 Node (*parse)(struct expression_parser *))
{
	Node node = ++parser->depth < MAX_NESTING ? parse(parser) : NULL;

	parser->depth--;
	return node;
}

static Node parse_unary(struct expression_parser *parser)
{
	return parse_nested(parser, parse_prefix_operator);
}

static const struct binary_operator *accept_operator(struct expression_parser *parser,
						     int precedence)
{
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
		const char *next = parser->position;

		if (!c_accept_token(&next, operators[i].token))
			continue;
		if (operators[i].precedence < precedence)
			break;
		parser->position = next;
		return &operators[i];
	}
	return NULL;
}

static Node parse_binary(struct expression_parser *parser, int precedence)
{
	Node left = parse_unary(parser);

	for (const struct binary_operator *next;
	     left && (next = accept_operator(parser, precedence));)
		left = add_binary(parser, next->operation, left,
				  parse_binary(parser, next->precedence + 1));
	return left;
}

static Node parse_conditional(struct expression_parser *parser)
{
	Node condition = parse_binary(parser, 0);

	if (!condition || !c_accept_token(&parser->position, "?"))
		return condition;

	Node if_true = expect_token(parser, expression_parse(parser), ":");
	Node if_false = if_true ? expression_parse(parser) : NULL;

	return if_false ? add_node(parser,
				   (struct expression){
					   OP_CONDITIONAL,
					   c_type_get_common(if_true->type, if_false->type),
					   .operands = { condition, if_true, if_false } },
				   3)
			: NULL;
}

const struct expression *expression_parse(struct expression_parser *parser)
{
	return parse_nested(parser, parse_conditional);
}
