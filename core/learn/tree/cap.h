/* The best tree of a few leaves. */
#pragma once

#include "core/learn/tree/tree.h"

/* Of all ways to cut `tree` back to at most `leaves` (1 or more), the one with
 * the fewest training errors, and then the fewest leaves. NULL: no memory. */
fst_tree *fst_tree_cap(const fst_tree *tree, size_t leaves);
