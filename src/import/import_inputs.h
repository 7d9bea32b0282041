/* The recordings that an import's operands stand for, after archives are extracted. */
#pragma once

#include "base/error.h"

struct import_input {
	char *label; /* for messages: the operand, followed by any member's path */
	size_t operand_index;
	bool is_extracted;
};

struct import_inputs {
	GPtrArray *paths;    /* NULL-terminated */
	GArray *details;     /* a struct import_input for each path */
	GPtrArray *archives; /* of struct extracted_archive, which own the extracted files */
};

/* import_inputs_deinit() is safe after a failure. */
bool import_inputs_init(struct import_inputs *inputs, const char *const *operands, GError **error);
void import_inputs_deinit(struct import_inputs *inputs);

/* If `*directory` names an archive, extracts it and points `*directory` at its contents. */
bool import_inputs_extract_directory(struct import_inputs *inputs, const char **directory,
				     GError **error);
