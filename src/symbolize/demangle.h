/* Demangles the symbols of the languages that perf demangles: Rust, C++, OCaml and Java. */
#pragma once

/* Returns NULL if `symbol` is not mangled. The caller frees the result. */
char *demangle_symbol(const char *symbol);
