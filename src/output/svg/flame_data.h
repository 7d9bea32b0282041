/* A flame graph's frames as JSON for flame_graph.js. */
#pragma once

#include "analysis/profile/flame.h"

/*
 * Appends these members of an object:
 *
 * sides   for each profile its label, its total, and whether that is a time or else its unit
 * frames  parents first, each as [depth, name, style, samples or 0, a total for each side]
 * names   [name, binary]
 * styles  [classes, description]
 */
void flame_data_append(GString *out, const struct flame *flame);
