#include "symbolize/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>

#define MAX_NAME_SIZE (64 << 10)

struct demangle_state {
	GString *text;
	jmp_buf too_long;
};

/*
 * Back-references can expand a short symbol to gigabytes; only longjmp() can abort the demangler.
 */
static void append_demangled(const char *fragment, size_t size, void *data)
{
	struct demangle_state *state = data;

	if (state->text->len + size > MAX_NAME_SIZE)
		longjmp(state->too_long, 1);
	g_string_append_len(state->text, fragment, (gssize)size);
}

/* Tries Rust first, since its legacy symbols are also valid C++ symbols. */
static bool demangle_rust_or_cplusplus(const char *symbol, GString *text)
{
	struct demangle_state state = { .text = text };

	if (setjmp(state.too_long))
		return false;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append_demangled, &state))
		return true;
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append_demangled, &state);
}

/* After "caml", "__" separates modules and "$xx" is a character in hexadecimal. */
static bool demangle_ocaml(const char *symbol, GString *text)
{
	if (!g_str_has_prefix(symbol, "caml") || !g_ascii_isupper(symbol[4]))
		return false;
	for (const char *next = symbol + 4; *next;) {
		if (g_str_has_prefix(next, "__")) {
			g_string_append_c(text, '.');
			next += 2;
		} else if (*next == '$' && g_ascii_isxdigit(next[1]) && g_ascii_isxdigit(next[2])) {
			g_string_append_c(text, (char)(g_ascii_xdigit_value(next[1]) * 16 +
						       g_ascii_xdigit_value(next[2])));
			next += 3;
		} else {
			g_string_append_c(text, *next++);
		}
	}
	return true;
}

/* Appends the class of "Ljava/lang/String;". Returns the end of the descriptor, or NULL. */
static const char *append_java_class(const char *descriptor, GString *text)
{
	const char *end = strchr(descriptor, ';');

	if (!end)
		return NULL;
	for (const char *next = descriptor + 1; next < end; next++)
		g_string_append_c(text, *next == '/' ? '.' : *next);
	return end + 1;
}

/* As append_java_class(), for any field descriptor (JVM specification, section 4.3.2). */
static const char *append_java_type(const char *descriptor, GString *text)
{
	static const char codes[] = "BCDFIJSZ";
	static const char *const primitives[] = { "byte", "char", "double", "float",
						  "int",  "long", "short",  "boolean" };
	const size_t dimension_count = strspn(descriptor, "[");
	const char *element = descriptor + dimension_count;
	const char *code = *element ? strchr(codes, *element) : NULL;
	const char *end = element + 1;

	if (code)
		g_string_append(text, primitives[code - codes]);
	else if (*element == 'L')
		end = append_java_class(element, text);
	else
		return NULL;
	for (size_t i = 0; i < dimension_count; i++)
		g_string_append(text, "[]");
	return end;
}

/* perf's JVMTI agent writes "LCLASS;METHOD(PARAMETERS)RESULT". perf omits the result type. */
static bool demangle_java(const char *symbol, GString *text)
{
	const char *method = append_java_class(symbol, text);
	const char *parameters = method ? strchr(method, '(') : NULL;

	if (!parameters)
		return false;
	parameters++;
	g_string_append_c(text, '.');
	g_string_append_len(text, method, parameters - method);
	for (const char *next = parameters; *next != ')';) {
		if (next != parameters)
			g_string_append(text, ", ");
		next = append_java_type(next, text);
		if (!next)
			return false;
	}
	g_string_append_c(text, ')');
	return true;
}

static bool demangle_by_prefix(const char *symbol, GString *text)
{
	switch (*symbol) {
	case '_':
		return demangle_rust_or_cplusplus(symbol, text);
	case 'L':
		return demangle_java(symbol, text);
	default:
		return demangle_ocaml(symbol, text);
	}
}

char *demangle_symbol(const char *symbol)
{
	GString *text = g_string_new(NULL);
	const bool is_mangled = demangle_by_prefix(symbol, text);

	return g_string_free(text, !is_mangled);
}
