/* C4.5's pessimistic pruning (Quinlan, "C4.5: Programs for Machine Learning",
 * 1993, chapter 4). From the leaves up, a node becomes a leaf, or gives way to
 * its heavier branch, unless that raises the estimated errors. */
#include "core/learn/tree/prune.h"
#include "core/base/array.h"

#include <float.h>
#include <math.h>

/* A simpler tree wins even with this many more estimated errors. */
#define ALLOWANCE (0.1 + FST_TREE_SLACK)

typedef struct {
  fst_tree *tree;
  const fst_dataset *data;
  const fst_tree_options *options;
  double z; /* the normal deviate that `confidence` of the mass lies above */
  double weights[FST_TREE_MAX_CLASSES];
} pruner;

typedef struct {
  fst_member *members;
  size_t count;
} group;

/* Visits the branch at `at`, and returns its estimated errors. */
typedef double visitor(pruner *p, size_t at, group reached);

static double upper_deviate(double tail) {
  double z = 0;
  for (double step = 4; step > 1e-12;) {
    z += erfc((z + step) / M_SQRT2) / 2 >= tail ? step : 0;
    step /= 2;
  }
  return z;
}

/* The upper confidence limit of the errors among `total` examples. */
static double upper_errors(const pruner *p, double total, double errors) {
  if (total < FST_TREE_SLACK)
    return 0;
  if (errors < 1) {
    double none = total * (1 - pow(p->options->confidence, 1 / total));
    double one = FST_MAX(1, upper_errors(p, total, 1));
    return none + errors * (one - none);
  }
  if (errors + 0.5 >= total)
    return total;
  double seen = errors + 0.5;
  double square = p->z * p->z;
  double spread = p->z * sqrt(seen * (1 - seen / total) + square / 4);
  return (seen + square / 2 + spread) / (1 + square / total);
}

static double leaf_errors(const pruner *p, const double *weights) {
  return upper_errors(p, fst_tree_sum(weights, p->tree->classes),
                      fst_tree_minority(weights, p->tree->classes));
}

static float tested_value(const pruner *p, const fst_tree_node *node,
                          const fst_member *member) {
  return fst_dataset_row(p->data, member->row)[node->column];
}

/* Moves the members without a value to the front, and counts them. */
static size_t gather_unknown(const pruner *p, const fst_tree_node *node,
                             group g) {
  size_t unknown = 0;
  for (size_t i = 0; i < g.count; i++) {
    fst_member member = g.members[i];
    if (isnan(tested_value(p, node, &member))) {
      g.members[i] = g.members[unknown];
      g.members[unknown++] = member;
    }
  }
  return unknown;
}

static void scale_unknown(const pruner *p, const fst_tree_node *node, group g,
                          double factor) {
  size_t unknown = gather_unknown(p, node, g);
  for (size_t i = 0; i < unknown; i++)
    g.members[i].weight *= factor;
}

/* Visits both children of a node, each with its part of the members. Those are
 * arranged in place as low, unknown, high: each child has a stretch. */
static double visit_children(pruner *p, size_t at, group g, visitor *visit) {
  const fst_tree_node *node = &p->tree->nodes[at];
  size_t not_high = 0;
  size_t unknown = 0;
  double low_weight = 0;
  double known_weight = 0;
  for (size_t i = 0; i < g.count; i++) {
    fst_member member = g.members[i];
    float value = tested_value(p, node, &member);
    g.members[i] = g.members[not_high];
    g.members[not_high] = member;
    not_high += !(value > node->threshold);
    unknown += isnan(value) != 0;
    low_weight += member.weight * (value <= node->threshold);
    known_weight += member.weight * !isnan(value);
  }
  group low = {g.members, not_high};
  group high = {g.members + not_high - unknown, g.count - not_high + unknown};
  if (!unknown)
    return visit(p, node->low, low) + visit(p, node->high, high);

  double share = known_weight > 0 ? low_weight / known_weight : 0.5;
  share = fmin(fmax(share, DBL_EPSILON), 1 - DBL_EPSILON);
  scale_unknown(p, node, low, share);
  double errors = visit(p, node->low, low);
  scale_unknown(p, node, low, (1 - share) / share);
  for (size_t i = 0; i < FST_MIN(unknown, not_high - unknown); i++) {
    fst_member member = g.members[i];
    g.members[i] = g.members[not_high - 1 - i];
    g.members[not_high - 1 - i] = member;
  }
  errors += visit(p, node->high, high);
  scale_unknown(p, node, high, 1 / (1 - share));
  return errors;
}

/* What the branch would do with other members than its own. */
static double try_branch(pruner *p, size_t at, group g) {
  if (fst_cancelled(p->options->cancel))
    return 0;
  if (!fst_tree_is_leaf(p->tree, at))
    return visit_children(p, at, g, try_branch);
  fst_tree_tally(g.members, g.count, p->tree->classes, p->weights);
  return leaf_errors(p, p->weights);
}

static double prune_branch(pruner *p, size_t at, group g) {
  fst_tree *tree = p->tree;
  fst_tree_node *node = &tree->nodes[at];
  fst_tree_tally(g.members, g.count, tree->classes, fst_tree_weights(tree, at));
  double as_leaf = leaf_errors(p, fst_tree_weights(tree, at));
  while (!fst_tree_is_leaf(tree, at) && !fst_cancelled(p->options->cancel)) {
    double as_is = visit_children(p, at, g, prune_branch);
    size_t heavier = fst_tree_weight(tree, node->low) >
                             fst_tree_weight(tree, node->high) + FST_TREE_SLACK
                         ? node->low
                         : node->high;
    double raised = try_branch(p, heavier, g);
    if (as_leaf <= fmin(as_is, raised) + ALLOWANCE)
      *node = (fst_tree_node){0};
    else if (raised <= as_is + ALLOWANCE)
      *node = tree->nodes[heavier];
    else
      return as_is;
  }
  return as_leaf;
}

int fst_tree_prune(fst_tree *tree, const fst_dataset *data,
                   const fst_tree_options *options, fst_member *members,
                   size_t count) {
  pruner p = {.tree = tree,
              .data = data,
              .options = options,
              .z = upper_deviate(options->confidence)};
  prune_branch(&p, 0, (group){members, count});
  return fst_cancelled(options->cancel) ? -ECANCELED : 0;
}
