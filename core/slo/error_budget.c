/* Burn rates follow the multiwindow, multi-burn-rate alert of "The Site
 * Reliability Workbook", chapter 5: a rate counts only if a long window and a
 * short one both show it, so a blip does not raise it and a recovery soon
 * lowers it. The windows scale with the period.
 *
 * The past is a bounded list of spans. When it is full, the two neighbours are
 * joined whose joining changes any window's rate least. */
#include "core/slo/error_budget.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SPANS = 200 };

/* An alert needs this many bad events in its long window, and in its short one,
 * or else a few errors would page whenever traffic is low. */
enum { LEAST_ERRORS_LONG = 10, LEAST_ERRORS_SHORT = 2 };

/* By their length in a period of 30 days. */
enum { M5, M30, H1, H2, H6, D1, D3, PERIOD, WINDOWS };
static const int64_t windows_a_period[WINDOWS] = {8640, 1440, 720, 360,
                                                  120,  30,   10,  1};

static const struct {
  int longer, shorter;
  double threshold;
  bool pages;
} alerts[] = {{H1, M5, FST_FAST_BURN, true},
              {H6, M30, 6, true},
              {D1, H2, 3, false},
              {D3, H6, 1, false}};

fst_error_budget_rules fst_error_budget_rules_for(double target,
                                                  fst_time period,
                                                  fst_time step, bool events) {
  return (fst_error_budget_rules){.period = FST_MAX(period / step, 1) * step,
                                  .step = step,
                                  .allowed = fmax(1 - target / 100, 1e-9),
                                  .events = events};
}

void fst_error_budget_release(fst_error_budget *budget) {
  free(budget->items);
  *budget = (fst_error_budget){0};
}

static double length_of(const fst_spending *span) {
  return (double)(span->to - span->from);
}

static void remove_spans(fst_error_budget *budget, size_t first, size_t count) {
  budget->count -= count;
  if (count)
    memmove(budget->items + first, budget->items + first + count,
            (budget->count - first) * sizeof(fst_spending));
}

void fst_error_budget_advance(fst_error_budget *budget,
                              const fst_error_budget_rules *rules,
                              fst_time from, fst_time to) {
  fst_time back = FST_MAX(budget->now - from, 0);
  for (size_t i = 0; back && i < budget->count; i++) {
    budget->items[i].from -= back;
    budget->items[i].to -= back;
  }
  budget->began = budget->now ? budget->began - back : from;
  budget->began = FST_MAX(budget->began, to - rules->period);
  budget->now = to;
  size_t expired = 0;
  while (expired < budget->count && budget->items[expired].to <= budget->began)
    expired++;
  remove_spans(budget, 0, expired);
}

/* How much would be misplaced if two amounts were spread evenly over both spans
 * and the time between them. */
static double misplaced(const fst_spending *spans, double first,
                        double second) {
  double even = (first + second) / (double)(spans[1].to - spans[0].from);
  return fmax(fabs(first - even * length_of(&spans[0])),
              fabs(second - even * length_of(&spans[1])));
}

static double cost_of_joining(const fst_error_budget *budget,
                              const fst_error_budget_rules *rules,
                              size_t first) {
  const fst_spending *spans = &budget->items[first];
  if (spans[0].excused != spans[1].excused)
    return INFINITY;
  return (misplaced(spans, spans[0].bad, spans[1].bad) / rules->allowed +
          misplaced(spans, spans[0].total, spans[1].total)) /
         (double)(budget->now - spans[0].to + rules->step);
}

static void join(fst_error_budget *budget, size_t first) {
  fst_spending *spans = &budget->items[first];
  spans[0].to = spans[1].to;
  spans[0].bad += spans[1].bad;
  spans[0].total += spans[1].total;
  spans[0].errors += spans[1].errors;
  remove_spans(budget, first + 1, 1);
}

static void join_cheapest(fst_error_budget *budget,
                          const fst_error_budget_rules *rules) {
  size_t cheapest = 0;
  double least = INFINITY;
  for (size_t i = 0; i + 1 < budget->count; i++) {
    double cost = cost_of_joining(budget, rules, i);
    if (cost < least) {
      least = cost;
      cheapest = i;
    }
  }
  join(budget, cheapest);
}

int fst_error_budget_spend(fst_error_budget *budget,
                           const fst_error_budget_rules *rules,
                           fst_spending spending) {
  if (spending.bad == 0 && spending.total == 0)
    return 0;
  if (FST_RESERVE(budget->items, budget->capacity, budget->count + 1) < 0)
    return -ENOMEM;
  budget->items[budget->count++] = spending;
  if (budget->count > 1 &&
      cost_of_joining(budget, rules, budget->count - 2) < 1e-15)
    join(budget, budget->count - 2);
  while (budget->count > MOST_SPANS)
    join_cheapest(budget, rules);
  return 0;
}

/* The part of a span that lies in [from, to). */
static fst_spending part_of(fst_spending span, fst_time from, fst_time to) {
  double whole = length_of(&span);
  span.from = FST_MAX(span.from, from);
  span.to = FST_MIN(span.to, to);
  double share = length_of(&span) / whole;
  span.bad *= share;
  span.total *= share;
  span.errors *= (float)share;
  return span;
}

static int split_at(fst_error_budget *budget, fst_time time) {
  if (FST_RESERVE(budget->items, budget->capacity, budget->count + 1) < 0)
    return -ENOMEM;
  for (size_t i = 0; i < budget->count; i++) {
    fst_spending *span = &budget->items[i];
    if (span->from >= time || span->to <= time)
      continue;
    memmove(span + 1, span, (budget->count++ - i) * sizeof *span);
    span[0] = part_of(span[0], span->from, time);
    span[1] = part_of(span[1], time, span[1].to);
  }
  return 0;
}

int fst_error_budget_excuse(fst_error_budget *budget, fst_time from,
                            fst_time to, bool excused) {
  if (budget->count && (split_at(budget, from) < 0 || split_at(budget, to) < 0))
    return -ENOMEM;
  for (size_t i = 0; i < budget->count; i++)
    if (budget->items[i].from >= from && budget->items[i].to <= to)
      budget->items[i].excused = excused;
  return 0;
}

static fst_spending sum_of(fst_spending sum, fst_spending span) {
  sum.bad += span.excused ? 0 : span.bad;
  sum.errors += span.excused ? 0 : span.errors;
  sum.total += span.total;
  return sum;
}

static void sum_windows(const fst_error_budget *budget,
                        const fst_error_budget_rules *rules,
                        fst_spending sums[WINDOWS]) {
  fst_spending inside = {0};
  size_t next = budget->count;
  for (int i = 0; i < WINDOWS; i++) {
    fst_time length = FST_MAX(rules->period / windows_a_period[i], rules->step);
    fst_time from = budget->now - length;
    while (next && budget->items[next - 1].from >= from)
      inside = sum_of(inside, budget->items[--next]);
    sums[i] = inside;
    if (next && budget->items[next - 1].to > from)
      sums[i] =
          sum_of(inside, part_of(budget->items[next - 1], from, budget->now));
    sums[i].from = from;
    sums[i].to = budget->now;
    sums[i].bad = fmax(sums[i].bad, 0);
    if (!rules->events)
      sums[i].total = (double)length / (double)rules->step;
  }
}

static double rate_of(const fst_spending *sum, double allowed) {
  return sum->total > 0 ? sum->bad / sum->total / allowed : 0;
}

static void apply_alerts(const fst_spending *sums, double allowed,
                         fst_burn *burn) {
  for (size_t i = 0; i < FST_COUNT(alerts); i++) {
    const fst_spending *longer = &sums[alerts[i].longer];
    const fst_spending *shorter = &sums[alerts[i].shorter];
    double rate = fmin(rate_of(longer, allowed), rate_of(shorter, allowed));
    double excess = rate / alerts[i].threshold;
    /* Each is above 1 from the least number on. */
    double enough = fmin(longer->errors / (LEAST_ERRORS_LONG - 0.5),
                         shorter->errors / (LEAST_ERRORS_SHORT - 0.5));
    if (excess > fmax(burn->fast, burn->slow) &&
        (alerts[i].pages || burn->fast <= 1)) {
      burn->window = longer->to - longer->from;
      burn->window_rate = rate_of(longer, allowed);
    }
    double *plain = alerts[i].pages ? &burn->fast : &burn->slow;
    double *guarded =
        alerts[i].pages ? &burn->fast_guarded : &burn->slow_guarded;
    *plain = fmax(*plain, excess);
    *guarded = fmax(*guarded, fmin(excess, enough));
    if (alerts[i].pages)
      burn->rate = fmax(burn->rate, rate);
  }
}

/* Old spending leaves the period meanwhile, and gives its room back. `pace` is
 * what a millisecond spends. */
static fst_time time_to_spend(const fst_error_budget *budget, fst_time period,
                              double room, double pace) {
  for (size_t i = 0; i < budget->count; i++) {
    const fst_spending *span = &budget->items[i];
    fst_time leaves = (span->from + span->to) / 2 + period - budget->now;
    if (room <= pace * (double)leaves)
      break;
    room += span->excused ? 0 : span->bad;
  }
  return room < pace * (double)period ? FST_MAX(llround(room / pace), 1) : 0;
}

fst_burn fst_error_budget_burn(const fst_error_budget *budget,
                               const fst_error_budget_rules *rules) {
  fst_burn burn = {.left = 100};
  if (!budget->count)
    return burn;
  fst_spending sums[WINDOWS];
  sum_windows(budget, rules, sums);
  apply_alerts(sums, rules->allowed, &burn);
  if (rules->events)
    burn.window = FST_MIN(burn.window, budget->now - budget->began);
  /* Until a whole period has been seen, its events are expected to go on as
   * they have: the first hour's errors are not set against one hour's share. */
  double period = (double)rules->period;
  double expected = sums[PERIOD].total;
  if (rules->events)
    expected *= period / (double)FST_MAX(budget->now - budget->began, 1);
  double allowance = rules->allowed * expected;
  if (allowance > 0)
    burn.left = 100 * (1 - sums[PERIOD].bad / allowance);
  if (burn.left > 0 && burn.rate > 0)
    burn.lasts =
        time_to_spend(budget, rules->period, allowance - sums[PERIOD].bad,
                      burn.rate * allowance / period);
  burn.usual_total = expected * (double)rules->step / period;
  return burn;
}

/* Version 1 had a ring of counts, each for a thirtieth of the period, and the
 * share of violating steps in four recent windows. */
static void load_version_1(fst_error_budget *budget,
                           const fst_stored_clock *clock, fst_codec *codec) {
  enum { PARTS = 30, SLOTS = PARTS + 1, SHARES = 4 };
  static const int share_of[SHARES] = {1, 3, 0, 2};
  static const int window_of[SHARES] = {M5, M30, H1, H6};
  int64_t newest = 0;
  uint32_t counts[SLOTS];
  float shares[SHARES];
  FST_CODEC(codec, newest);
  FST_CODEC_ARRAY(codec, counts, SLOTS);
  FST_CODEC_ARRAY(codec, shares, SHARES);
  int64_t steps = clock->period, end = clock->tick + 1;
  if (codec->status || steps < 1 || steps > FST_TIME_MAX / clock->step ||
      end < 1 || end > FST_TIME_MAX / clock->step || newest < 0 ||
      newest > clock->tick * PARTS / steps)
    return;
  fst_spending spans[SLOTS + SHARES]; /* newest first; in steps before `end` */
  size_t count = 0;
  int64_t reached = 0;
  double placed = 0;
  for (int64_t part = newest; part >= 0 && part > newest - SLOTS; part--) {
    int64_t age = end - (part * steps + PARTS - 1) / PARTS;
    double all = placed + counts[part % SLOTS];
    for (int i = 0; i <= SHARES; i++) {
      int64_t edge = i < SHARES ? steps / windows_a_period[window_of[i]] : age;
      if (edge <= reached || (i < SHARES && edge >= age))
        continue;
      double sum = i < SHARES ? shares[share_of[i]] * (double)edge : all;
      sum = fmin(fmax(sum, placed), all);
      spans[count++] = (fst_spending){edge, reached, .bad = sum - placed};
      reached = edge;
      placed = sum;
    }
  }
  fst_error_budget_rules rules = {.step = clock->step, .allowed = 1};
  budget->now = clock->start + clock->step;
  budget->began = budget->now - steps * clock->step;
  while (count-- && !codec->status) {
    spans[count].from = budget->now - spans[count].from * clock->step;
    spans[count].to = budget->now - spans[count].to * clock->step;
    codec->status = fst_error_budget_spend(budget, &rules, spans[count]);
  }
}

/* A budget's moments may lie before the epoch. */
static void code_moment(fst_codec *codec, fst_time *time, fst_time least) {
  FST_CODEC(codec, *time);
  if (!fst_codec_require(codec, *time >= least && *time <= 2 * FST_TIME_MAX))
    *time = 0;
}

void fst_error_budget_codec(fst_error_budget *budget,
                            const fst_stored_clock *clock, fst_codec *codec) {
  if (codec->version < 2) {
    load_version_1(budget, clock, codec);
    return;
  }
  fst_time reached = -4 * FST_TIME_MAX;
  code_moment(codec, &budget->began, reached);
  fst_codec_count(codec, &budget->count);
  if (FST_RESERVE(budget->items, budget->capacity, budget->count) < 0)
    codec->status = -ENOMEM;
  for (size_t i = 0; i < budget->count && !codec->status; i++) {
    fst_spending *span = &budget->items[i];
    code_moment(codec, &span->from, reached);
    code_moment(codec, &span->to, span->from + 1);
    FST_CODEC(codec, span->bad);
    FST_CODEC(codec, span->total);
    FST_CODEC(codec, span->errors);
    fst_codec_bool(codec, &span->excused);
    reached = span->to;
  }
  code_moment(codec, &budget->now, reached);
}
