/* Explains why the addresses in a DSO have no symbols, and names the remedy. */
#pragma once

#include "symbolize/dso_loader.h"

/* Adds a diagnostic for each DSO with a nonzero unresolved_count or stripped_count. */
void dso_table_report_unresolved(const struct dso_table *dsos);
