#include "core/states/rules.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  char *text;
  size_t size;
} draft;

static char *finish(FILE *file, draft *written) {
  bool failed = ferror(file);
  if (fclose(file) == 0 && !failed)
    return written->text;
  free(written->text);
  return NULL;
}

static void print_feature(FILE *file, const fst_feature *feature) {
  fst_feature_name name = fst_feature_name_of(feature->metric);
  if (*feature->metric)
    fprintf(file, "%s(%s%s%s)", fst_measure_name(feature->measure),
            name.role ? name.role : "", name.role ? ": " : "", name.metric);
  else
    fputs("hosts_reporting", file);
}

char *fst_feature_text(const fst_feature *feature) {
  draft written = {0};
  FILE *file = open_memstream(&written.text, &written.size);
  if (!file)
    return NULL;
  print_feature(file, feature);
  return finish(file, &written);
}

typedef struct {
  size_t feature;
  double above, at_most;
} interval;

/* The tests on the way to a node, joined where they share a feature. */
typedef struct {
  interval intervals[FST_MOST_LEAVES];
  size_t count;
} conjunction;

static conjunction narrowed(conjunction path, const fst_tree_node *test,
                            bool high) {
  size_t i = 0;
  while (i < path.count && path.intervals[i].feature != test->column)
    i++;
  interval *bounds = &path.intervals[i];
  if (i == path.count)
    path.intervals[path.count++] =
        (interval){test->column, -INFINITY, INFINITY};
  if (high)
    bounds->above = fmax(bounds->above, test->threshold);
  else
    bounds->at_most = fmin(bounds->at_most, test->threshold);
  return path;
}

/* All its digits, with M, G or T from a million up. */
static fst_word threshold_text(double value) {
  const char *prefix = "";
  if (fabs(value) >= 1e6 && fabs(value) < 1e15) {
    prefix = fabs(value) < 1e9 ? "M" : fabs(value) < 1e12 ? "G" : "T";
    value /= *prefix == 'M' ? 1e6 : *prefix == 'G' ? 1e9 : 1e12;
  }
  fst_word word;
  snprintf(word.text, sizeof word.text, "%.9g%s", value, prefix);
  return word;
}

static void print_conjunction(FILE *file, const fst_state_model *model,
                              const conjunction *path) {
  if (!path->count)
    fputs("always", file);
  for (size_t i = 0; i < path->count; i++) {
    const interval *bounds = &path->intervals[i];
    fputs(i ? " and " : "", file);
    if (isfinite(bounds->above) && isfinite(bounds->at_most))
      fprintf(file, "%s < ", threshold_text(bounds->above).text);
    print_feature(file, &model->features[bounds->feature]);
    if (isfinite(bounds->at_most))
      fprintf(file, " <= %s", threshold_text(bounds->at_most).text);
    else
      fprintf(file, " > %s", threshold_text(bounds->above).text);
  }
}

typedef struct {
  const fst_state_model *model;
  size_t slot;
  conjunction paths[FST_MOST_LEAVES]; /* heaviest first */
  double weights[FST_MOST_LEAVES];
  size_t count;
} disjunction;

static void collect(disjunction *rule, size_t node, conjunction path) {
  const fst_tree *tree = rule->model->tree;
  const fst_tree_node *test = &tree->nodes[node];
  if (!fst_tree_is_leaf(tree, node)) {
    collect(rule, test->low, narrowed(path, test, false));
    collect(rule, test->high, narrowed(path, test, true));
  } else if (fst_tree_majority(tree, node) == rule->slot) {
    size_t place = rule->count++;
    double weight = fst_tree_weight(tree, node);
    for (; place && rule->weights[place - 1] < weight; place--) {
      rule->paths[place] = rule->paths[place - 1];
      rule->weights[place] = rule->weights[place - 1];
    }
    rule->paths[place] = path;
    rule->weights[place] = weight;
  }
}

char *fst_rule_text(const fst_state_model *model, size_t slot) {
  draft written = {0};
  FILE *file = open_memstream(&written.text, &written.size);
  if (!file)
    return NULL;
  disjunction rule = {.model = model, .slot = slot};
  collect(&rule, 0, (conjunction){0});
  for (size_t i = 0; i < rule.count; i++) {
    bool bracketed = rule.count > 1 && rule.paths[i].count > 1;
    fprintf(file, "%s%s", i ? " or " : "", bracketed ? "(" : "");
    print_conjunction(file, model, &rule.paths[i]);
    fputs(bracketed ? ")" : "", file);
  }
  return finish(file, &written);
}

static void print_crossing(FILE *file, const fst_state_model *model,
                           size_t entered) {
  for (size_t node = 0; node < entered; node++) {
    const fst_tree_node *test = &model->tree->nodes[node];
    if (test->low == entered || test->high == entered) {
      conjunction path =
          narrowed((conjunction){0}, test, test->high == entered);
      print_conjunction(file, model, &path);
    }
  }
}

char *fst_condition_text(const fst_state_model *model, size_t from, size_t to) {
  draft written = {0};
  FILE *file = open_memstream(&written.text, &written.size);
  if (!file)
    return NULL;
  if (!to)
    fputs("values outside every state's range", file);
  else if (!from)
    fputs("values back in a known range", file);
  else if (from == to)
    fputs("its rule still holds", file);
  else if (model->machine.triggers[from][to])
    print_crossing(file, model, model->machine.triggers[from][to]);
  else
    fputs("a tested value is missing", file);
  return finish(file, &written);
}
