/* Writes a call tree as rows, in preorder. */
#pragma once

#include "analysis/profile/call_tree.h"

/* Machine-readable form: each row has an id, a parent id and the attributes of its function. */
bool call_tree_write_rows(const struct profile *profile, const GArray *tree, struct row_sink *sink,
			  GError **error);

/* Human-readable form: the last column draws the tree. */
bool call_tree_write_indented_rows(const struct profile *profile, const GArray *tree,
				   struct row_sink *sink, GError **error);
