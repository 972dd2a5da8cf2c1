/* The most accurate pruning for each number of leaves, by dynamic programming
 * (Bohanec and Bratko, "Trading accuracy for simplicity in decision trees",
 * 1994). */
#include "core/learn/tree/cap.h"

#include "core/base/array.h"

#include <stdlib.h>

/* The best that a branch can do with at most some number of leaves. */
typedef struct {
  double errors;
  uint32_t leaves;
  uint32_t low_leaves; /* 0: the branch becomes a leaf */
} choice;

typedef struct {
  const fst_tree *tree;
  size_t most;
  choice *choices; /* `most` for each node */
  fst_tree cut;    /* its own nodes, and the tree's weights */
} planner;

static choice *choice_at(const planner *p, size_t at, size_t leaves) {
  return &p->choices[at * p->most + leaves - 1];
}

/* Returns the number of leaves beyond which the branch gains nothing. */
static size_t plan_branch(planner *p, size_t at) {
  const fst_tree_node *node = &p->tree->nodes[at];
  bool leaf = fst_tree_is_leaf(p->tree, at);
  size_t low_most = leaf ? 0 : plan_branch(p, node->low);
  size_t high_most = leaf ? 0 : plan_branch(p, node->high);
  choice best = {fst_tree_errors(p->tree, at), 1, 0};
  for (size_t leaves = 1; leaves <= p->most; leaves++) {
    for (size_t low = leaves > high_most ? leaves - high_most : 1;
         low < leaves && low <= low_most; low++) {
      double errors = choice_at(p, node->low, low)->errors +
                      choice_at(p, node->high, leaves - low)->errors;
      if (errors < best.errors - FST_TREE_SLACK)
        best = (choice){errors, leaves, low};
    }
    *choice_at(p, at, leaves) = best;
  }
  return best.leaves;
}

static int planner_init(planner *p, const fst_tree *tree, size_t most) {
  *p = (planner){.tree = tree, .cut = *tree};
  p->most = FST_MAX(1, FST_MIN(most, fst_tree_leaves(tree)));
  p->choices = FST_ARRAY(choice, tree->count * p->most);
  p->cut.nodes = FST_ARRAY(fst_tree_node, tree->count);
  if (!p->choices || !p->cut.nodes)
    return -ENOMEM;
  plan_branch(p, 0);
  return 0;
}

static void planner_release(planner *p) {
  free(p->choices);
  free(p->cut.nodes);
}

static void cut_branch(planner *p, size_t at, size_t leaves) {
  const choice *best = choice_at(p, at, FST_MIN(leaves, p->most));
  p->cut.nodes[at] = best->low_leaves ? p->tree->nodes[at] : (fst_tree_node){0};
  if (!best->low_leaves)
    return;
  cut_branch(p, p->tree->nodes[at].low, best->low_leaves);
  cut_branch(p, p->tree->nodes[at].high, best->leaves - best->low_leaves);
}

fst_tree *fst_tree_cap(const fst_tree *tree, size_t leaves) {
  planner p;
  fst_tree *capped = NULL;
  if (!planner_init(&p, tree, leaves)) {
    cut_branch(&p, 0, FST_MAX(leaves, 1));
    capped = fst_tree_compact(&p.cut);
  }
  planner_release(&p);
  return capped;
}
