/* Growing a tree as in C4.5 release 8 (Quinlan, "Improved use of continuous
 * attributes in C4.5", 1996). Departures: a threshold lies midway between two
 * values, values of any magnitude are told apart, and the depth is bounded.
 *
 * Each column is sorted once; a split deals the sorted cells to the children,
 * which keeps them in order. */
#include "core/learn/tree/grow.h"
#include "core/base/array.h"
#include "core/learn/sort.h"

#include <stdlib.h>

#define NOWHERE UINT32_MAX

/* The examples at a node. */
typedef struct {
  size_t count;
  fst_member *members;
  fst_keyed *cells; /* `count` for each column, sorted; `row` is a member */
} sample;

typedef struct {
  double gain; /* in bits; 0 if the column offers no test */
  double ratio;
  double threshold;
  double low_share;  /* of the weight whose value is known */
  size_t low, known; /* cells up to the threshold; cells with a value */
} test;

typedef struct {
  fst_tree *tree;
  size_t node_capacity, weight_capacity;
  const fst_tree_options *options;
  double *terms; /* n log2 n, for whole n below `term_count` */
  int64_t term_count;
  test *tests;      /* one for each column */
  uint32_t *places; /* of each member, in the child being made */
  double side[2][FST_TREE_MAX_CLASSES];
} grower;

static inline double term(const grower *g, double weight) {
  if (weight < g->term_count && weight >= 0 && (int64_t)weight == weight)
    return g->terms[(int64_t)weight];
  return weight > FST_TREE_SLACK ? weight * log2(weight) : 0;
}

/* The entropy left in the two sides, times their weight. */
static inline double disorder(const grower *g, double low, double high) {
  double sum = term(g, low) + term(g, high);
  for (size_t label = 0; label < g->tree->classes; label++)
    sum -= term(g, g->side[0][label]) + term(g, g->side[1][label]);
  return sum;
}

/* Whether the cuts just before and just after this one move rows of one class
 * across it. Then one of them is better (Fayyad and Irani, 1992). */
static inline bool inside_run(const sample *s, const fst_keyed *cut,
                              const fst_keyed *end) {
  return s->members[cut[-1].row].label == s->members[cut[0].row].label &&
         cut[-2].value < cut[-1].value && cut + 1 < end &&
         cut[0].value < cut[1].value;
}

/* Puts every member whose value is known on the high side. Returns how many
 * those are. */
static size_t start_sides(grower *g, const sample *s, const fst_keyed *cells,
                          const double *weights) {
  for (size_t label = 0; label < g->tree->classes; label++) {
    g->side[0][label] = 0;
    g->side[1][label] = weights[label];
  }
  size_t known = s->count;
  for (; known && isnan(cells[known - 1].value); known--) {
    const fst_member *member = &s->members[cells[known - 1].row];
    g->side[1][member->label] -= member->weight;
  }
  return known;
}

static test best_test(grower *g, const sample *s, const fst_keyed *cells,
                      const double *weights) {
  size_t classes = g->tree->classes;
  test best = {.known = start_sides(g, s, cells, weights)};
  double total = fst_tree_sum(weights, classes);
  double known = fst_tree_sum(g->side[1], classes);
  double least =
      FST_MAX(g->options->min_leaf, FST_MIN(25, 0.1 * known / classes)) -
      FST_TREE_SLACK;
  double before = disorder(g, 0, known);
  double lowest = before;
  double low = 0;
  double best_low = 0;
  size_t tried = 0;
  for (size_t i = 1; i < best.known; i++) {
    const fst_member *member = &s->members[cells[i - 1].row];
    g->side[0][member->label] += member->weight;
    g->side[1][member->label] -= member->weight;
    low += member->weight;
    if (cells[i - 1].value == cells[i].value || low < least)
      continue;
    if (known - low < least)
      break;
    tried++;
    if (tried > 1 && inside_run(s, cells + i, cells + best.known) &&
        known - low - s->members[cells[i].row].weight >= least)
      continue;
    double after = disorder(g, low, known - low);
    if (after < lowest - FST_TREE_SLACK * total) {
      lowest = after;
      best.low = i;
      best_low = low;
    }
  }
  /* Naming one threshold among those tried costs information too. */
  double gain = best.low ? before - lowest - log2(tried) : 0;
  if (gain <= FST_TREE_SLACK * total)
    return (test){0};
  best.gain = gain / total;
  best.ratio = gain / (term(g, total) - term(g, best_low) -
                       term(g, known - best_low) - term(g, total - known));
  best.threshold =
      fst_between(cells[best.low - 1].value, cells[best.low].value);
  best.low_share = best_low / known;
  return best;
}

/* The column with the best gain ratio among those of at least average gain;
 * NOWHERE if the node should be a leaf. */
static size_t best_column(grower *g, const sample *s, size_t at) {
  const fst_tree *tree = g->tree;
  if (fst_tree_errors(tree, at) < FST_TREE_SLACK)
    return NOWHERE;
  double gains = 0;
  size_t offered = 0;
  for (size_t column = 0; column < tree->columns; column++) {
    if (fst_cancelled(g->options->cancel))
      return NOWHERE;
    g->tests[column] = best_test(g, s, s->cells + column * s->count,
                                 fst_tree_weights(tree, at));
    gains += g->tests[column].gain;
    offered += g->tests[column].gain > 0;
  }
  size_t best = NOWHERE;
  double ratio = 0;
  for (size_t column = 0; column < tree->columns; column++) {
    const test *t = &g->tests[column];
    if (t->ratio > ratio + FST_TREE_SLACK &&
        t->gain >= gains / offered - 1e-3) {
      best = column;
      ratio = t->ratio;
    }
  }
  return best;
}

static int sample_init(sample *s, size_t count, size_t columns) {
  s->count = count;
  s->members = FST_ARRAY(fst_member, count);
  s->cells = FST_ARRAY(fst_keyed, columns * count + 1);
  return s->members && s->cells ? 0 : -ENOMEM;
}

static void sample_release(sample *s) {
  free(s->members);
  free(s->cells);
}

/* Fills `to` with one side of a test. `to` may be `from` itself. */
static void take_side(grower *g, const sample *from, size_t column,
                      const test *t, bool high, sample *to) {
  enum { WHOLE, PART };
  size_t count = from->count;
  const fst_keyed *tested = from->cells + column * count;
  for (size_t i = 0; i < count; i++)
    g->places[tested[i].row] = i >= t->known           ? PART
                               : (i >= t->low) == high ? WHOLE
                                                       : NOWHERE;
  double share = high ? 1 - t->low_share : t->low_share;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (g->places[i] == NOWHERE)
      continue;
    to->members[kept] = from->members[i];
    if (g->places[i] == PART)
      to->members[kept].weight *= share;
    g->places[i] = kept++;
  }
  to->count = kept;

  /* Always writing, which the one spare cell allows, saves a branch that no
   * processor can predict. */
  fst_keyed *next = to->cells;
  const fst_keyed *end = from->cells + count * g->tree->columns;
  for (const fst_keyed *cell = from->cells; cell < end; cell++) {
    uint32_t place = g->places[cell->row];
    *next = (fst_keyed){cell->value, place};
    next += place != NOWHERE;
  }
}

static int add_node(grower *g, const sample *s) {
  fst_tree *tree = g->tree;
  size_t count = tree->count + 1;
  if (FST_RESERVE(tree->nodes, g->node_capacity, count) ||
      FST_RESERVE(tree->weights, g->weight_capacity, count * tree->classes))
    return -ENOMEM;
  tree->nodes[tree->count] = (fst_tree_node){0};
  fst_tree_tally(s->members, s->count, tree->classes,
                 fst_tree_weights(tree, tree->count));
  tree->count = count;
  return 0;
}

/* Appends the branch for `s`, which it uses up, and adds the branch's training
 * errors to `*errors`. */
static int grow_branch(grower *g, sample *s, size_t depth, double *errors) {
  fst_tree *tree = g->tree;
  size_t at = tree->count;
  if (add_node(g, s))
    return -ENOMEM;
  size_t column = depth < FST_TREE_MAX_DEPTH ? best_column(g, s, at) : NOWHERE;
  if (column == NOWHERE) {
    *errors += fst_tree_errors(tree, at);
    return fst_cancelled(g->options->cancel) ? -ECANCELED : 0;
  }

  /* The smaller side gets a copy, and the larger one this node's memory. */
  test t = g->tests[column];
  bool high = t.known - t.low < t.low;
  uint32_t children[2];
  double below = 0;
  sample smaller;
  int status = sample_init(
      &smaller, s->count - (high ? t.low : t.known - t.low), tree->columns);
  if (!status) {
    take_side(g, s, column, &t, high, &smaller);
    children[high] = tree->count;
    status = grow_branch(g, &smaller, depth + 1, &below);
  }
  sample_release(&smaller);
  if (status)
    return status;
  take_side(g, s, column, &t, !high, s);
  children[!high] = tree->count;
  status = grow_branch(g, s, depth + 1, &below);

  if (below < fst_tree_errors(tree, at) - 1e-3)
    tree->nodes[at] =
        (fst_tree_node){column, children[0], children[1], t.threshold};
  else
    tree->count = at + 1;
  *errors += below;
  return status;
}

static int sort_columns(sample *s, const fst_dataset *data,
                        const fst_cancel *cancel) {
  fst_keyed *spare = FST_ARRAY(fst_keyed, s->count);
  if (!spare)
    return -ENOMEM;
  for (size_t column = 0; column < data->columns && !fst_cancelled(cancel);
       column++) {
    fst_keyed *cells = s->cells + column * s->count;
    for (size_t i = 0; i < s->count; i++)
      cells[i] =
          (fst_keyed){fst_dataset_row(data, s->members[i].row)[column], i};
    fst_sort_keyed(cells, spare, s->count);
  }
  free(spare);
  return fst_cancelled(cancel) ? -ECANCELED : 0;
}

int fst_tree_grow(fst_tree *tree, const fst_dataset *data,
                  const fst_tree_options *options, const fst_member *members,
                  size_t count) {
  grower g = {.tree = tree, .options = options, .term_count = count + 1};
  g.terms = FST_ARRAY(double, g.term_count);
  g.tests = FST_ARRAY(test, data->columns);
  g.places = FST_ARRAY(uint32_t, count);
  sample all;
  int status = sample_init(&all, count, data->columns);
  if (!g.terms || !g.tests || !g.places)
    status = -ENOMEM;
  if (!status) {
    for (int64_t n = 2; n < g.term_count; n++)
      g.terms[n] = n * log2(n);
    memcpy(all.members, members, count * sizeof *members);
    status = sort_columns(&all, data, options->cancel);
  }
  if (!status)
    status = grow_branch(&g, &all, 0, &(double){0});
  sample_release(&all);
  free(g.terms);
  free(g.tests);
  free(g.places);
  return status;
}
