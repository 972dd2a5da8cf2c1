/* C4.5's pruning. */
#pragma once

#include "core/learn/tree/members.h"

/* Reorders the members, and leaves nodes that nothing leads to. */
int fst_tree_prune(fst_tree *tree, const fst_dataset *data,
                   const fst_tree_options *options, fst_member *members,
                   size_t count);
