#include "cli/common/candidates.h"

#include "core/base/array.h"
#include "core/frame/metric_name.h"
#include "core/slo/percentile.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CANDIDATES = 5000, LEAST_STEPS = 30 };

/* A limit leaves this much room above the median, so that a steady service's
 * noise does not violate it. */
#define HEADROOM 1.5

typedef enum { LATENCY, ERRORS, REQUESTS, OTHER } metric_kind;

typedef struct {
  const char *name;
  metric_kind kind;
  size_t steps;
  double values; /* of all hosts */
  double sum, last;
  size_t rises, falls;
  fst_percentile median, high; /* of the fleet's mean */
} candidate;

struct cli_candidates {
  fst_names *names;
  candidate *items; /* by name */
  size_t capacity;
  int *of_metric; /* by the frame's metrics; -1 for none */
  size_t metric_capacity;
  uint64_t layout;
};

cli_candidates *cli_candidates_new(void) {
  cli_candidates *candidates = FST_ARRAY(cli_candidates, 1);
  if (candidates && (candidates->names = fst_names_new()))
    return candidates;
  free(candidates);
  return NULL;
}

void cli_candidates_free(cli_candidates *candidates) {
  if (!candidates)
    return;
  fst_names_free(candidates->names);
  free(candidates->items);
  free(candidates->of_metric);
  free(candidates);
}

/* Whether a word of the name begins with one of `stems`, which end in spaces. A
 * stem that ends in a dot must be the whole word. */
static bool mentions(const char *name, const char *stems) {
  for (const char *at = name; *at; at++) {
    if (at > name && isalnum((unsigned char)at[-1]) &&
        !(islower((unsigned char)at[-1]) && isupper((unsigned char)*at)))
      continue;
    for (const char *stem = stems; *stem; stem = strchr(stem, ' ') + 1) {
      size_t length = strcspn(stem, ". ");
      if (strncasecmp(at, stem, length) == 0 &&
          (stem[length] != '.' || !isalnum((unsigned char)at[length])))
        return true;
    }
  }
  return false;
}

static metric_kind kind_of(const char *name) {
  /* Users feel none of a machine's own figures. A name between slashes would be
   * read as a regex. */
  if (*name == '/' ||
      mentions(name, "disk interface if. protocols ntpd chrony fleetstate cpu "
                     "bytes octets stddev bucket "))
    return OTHER;
  if (mentions(name, "err. error errs. fail 5xx 500. 502. 503. 504. timeout "
                     "exception droprate "))
    return ERRORS;
  if (mentions(name, "latenc duration elapsed rtt. delay ping. ms. p90. p95. "
                     "p99. ") ||
      (mentions(name, "time. ") && mentions(name, "resp req query wait ")))
    return mentions(name, "count. sum. lower. min. ") ? OTHER : LATENCY;
  return mentions(name, "request req. reqs. total. calls. queries. ") ? REQUESTS
                                                                      : OTHER;
}

static int follow_layout(cli_candidates *candidates, const fst_frame *frame) {
  if (FST_RESERVE(candidates->of_metric, candidates->metric_capacity,
                  frame->metric_count) < 0)
    return -ENOMEM;
  for (size_t i = 0; i < frame->metric_count; i++) {
    const char *name = frame->metrics[i].name;
    size_t count = fst_names_count(candidates->names);
    int number = fst_names_find(candidates->names, name);
    if (number < 0 && count < MOST_CANDIDATES && kind_of(name) != OTHER) {
      if (FST_RESERVE(candidates->items, candidates->capacity, count + 1) < 0 ||
          (number = fst_names_add(candidates->names, name)) < 0)
        return -ENOMEM;
      candidates->items[number] =
          (candidate){.name = fst_names_get(candidates->names, number),
                      .kind = kind_of(name),
                      .median.share = 0.5,
                      .high.share = 0.99};
    }
    candidates->of_metric[i] = number;
  }
  candidates->layout = frame->layout;
  return 0;
}

int cli_candidates_take(void *context, const fst_frame *frame) {
  cli_candidates *candidates = context;
  if (frame->layout != candidates->layout &&
      follow_layout(candidates, frame) < 0)
    return -ENOMEM;
  for (size_t i = 0; i < frame->metric_count; i++) {
    const fst_metric *metric = &frame->metrics[i];
    if (candidates->of_metric[i] < 0 || !metric->hosts)
      continue;
    candidate *found = &candidates->items[candidates->of_metric[i]];
    found->rises += found->steps && metric->mean > found->last;
    found->falls += found->steps && metric->mean < found->last;
    found->last = metric->mean;
    found->steps++;
    found->values += (double)metric->hosts;
    found->sum += (double)metric->hosts * metric->mean;
    fst_percentile_add(&found->median, metric->mean, 1);
    fst_percentile_add(&found->high, metric->mean, 1);
  }
  return 0;
}

/* How much of their beginnings and their ends two names share. */
static size_t kinship(const char *a, const char *b) {
  size_t of_a = strlen(a), of_b = strlen(b), start = 0, end = 0;
  while (a[start] && a[start] == b[start])
    start++;
  while (end < of_a && end < of_b && a[of_a - end - 1] == b[of_b - end - 1])
    end++;
  return start + end;
}

/* It falls only when it is reset. */
static bool is_running_count(const candidate *found) {
  return found->rises > 20 * found->falls + 10;
}

/* The count of requests whose name is most like that of the errors. Under
 * collectd's names, it must be of the same plugin and instance. */
static const candidate *total_for(const cli_candidates *candidates,
                                  const candidate *errors) {
  const char *slash = strchr(errors->name, '/');
  size_t plugin = slash ? (size_t)(slash - errors->name) + 1 : 0;
  const candidate *best = NULL;
  if (mentions(errors->name, "ratio percent pct share droprate "))
    return NULL;
  for (size_t i = 0; i < fst_names_count(candidates->names); i++) {
    const candidate *total = &candidates->items[i];
    if (total->kind == REQUESTS && !is_running_count(total) &&
        !strncmp(total->name, errors->name, plugin) &&
        (!best || kinship(total->name, errors->name) >
                      kinship(best->name, errors->name)))
      best = total;
  }
  return best && best->sum > 0 && errors->sum >= 0 &&
                 errors->sum <= 0.1 * best->sum
             ? best
             : NULL;
}

/* The strictest of the usual targets that the history met. */
static double target_for(double bad_share) {
  static const double targets[] = {99.99, 99.95, 99.9, 99.5, 99, 98, 95};
  for (size_t i = 0; i < FST_COUNT(targets); i++)
    if (100 * bad_share < 100 - targets[i])
      return targets[i];
  return 90;
}

/* To two digits. */
static double round_up(double value) {
  double unit = pow(10, floor(log10(value)) - 1);
  return ceil(value / unit - 1e-9) * unit;
}

static bool suggest_for(const cli_candidates *candidates, candidate *found,
                        cli_suggestion *suggestion) {
  if (found->kind == REQUESTS || found->steps < LEAST_STEPS ||
      (found->kind == ERRORS && is_running_count(found)))
    return false;
  *suggestion = (cli_suggestion){
      .metric = found->name, .max = NAN, .target = NAN, .high = NAN};
  const candidate *total =
      found->kind == ERRORS ? total_for(candidates, found) : NULL;
  if (total) {
    suggestion->total = total->name;
    suggestion->usual = found->sum / total->sum;
    suggestion->target = target_for(suggestion->usual);
    return true;
  }
  fst_percentile_merge(&found->median);
  fst_percentile_merge(&found->high);
  suggestion->usual = found->median.estimate;
  suggestion->high = found->high.estimate;
  double limit = fmax(suggestion->high, HEADROOM * suggestion->usual);
  suggestion->max = limit > 0 ? round_up(limit) : 0;
  return found->sum > 0;
}

/* Plain words with dashes, and a number if an earlier one has them too. */
static void give_name(cli_suggestion *suggestions, size_t index) {
  char *name = suggestions[index].name;
  char words[60];
  fst_metric_words(suggestions[index].metric, words, sizeof words);
  size_t length = 0;
  for (const char *at = words; *at; at++)
    if (isalnum((unsigned char)*at))
      name[length++] = (char)tolower((unsigned char)*at);
    else if (length && name[length - 1] != '-')
      name[length++] = '-';
  name[length - (length && name[length - 1] == '-')] = '\0';
  if (!*name)
    fst_text_append(name, sizeof suggestions->name, "slo");
  for (size_t i = 0; i < index; i++)
    if (strcmp(suggestions[i].name, name) == 0)
      fst_text_append(name, sizeof suggestions->name, "_%zu", index + 1);
}

static int compare_candidates(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  return a->values != b->values ? FST_COMPARE(b->values, a->values)
                                : strcmp(a->name, b->name);
}

size_t cli_candidates_suggest(cli_candidates *candidates,
                              cli_suggestion *suggestions, size_t most) {
  size_t count = 0, all = fst_names_count(candidates->names);
  if (all)
    qsort(candidates->items, all, sizeof(candidate), compare_candidates);
  for (size_t i = 0; i < all; i++) {
    cli_suggestion suggestion;
    if (!suggest_for(candidates, &candidates->items[i], &suggestion))
      continue;
    if (count < most) {
      suggestions[count] = suggestion;
      give_name(suggestions, count);
    }
    count++;
  }
  return count;
}
