/* C4.5's choice of tests. */
#pragma once

#include "core/learn/tree/members.h"

/* Grows `tree`, which has no nodes yet. The options have no zeros left. */
int fst_tree_grow(fst_tree *tree, const fst_dataset *data,
                  const fst_tree_options *options, const fst_member *members,
                  size_t count);
