#include "core/eval/backtest.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/frame/host_table.h"

#include <stdlib.h>
#include <string.h>

/* The median lead is that of so many of the latest catches. */
enum { MOST_LEADS = 4096 };

/* The lower threshold is this share of the limit short of it. */
#define MARGIN 0.1

/* One subject's last page. */
typedef struct {
  bool open;
  bool undecided;
  bool caught;     /* the violation that goes on */
  uint32_t streak; /* of a rule: steps in a row that speak against `open` */
  fst_time opened, last_open;
  /* Its steps that may yet prove false: in this horizon, and the ones before.
   */
  uint32_t doubtful[FST_NEAR_HORIZONS + 1];
} page_state;

typedef struct {
  bool violating, has_line;
  size_t good_steps; /* in a row */
  fst_time began, excused_until;
  int64_t period;     /* the horizon since the epoch that it was last seen in */
  double once, twice; /* the headroom, smoothed as in Brown's method */
  page_state pages[FST_PAGERS];
} subject_state;

typedef struct {
  fst_pager_score score;
  double *leads;
  size_t lead_capacity;
  fst_page_watcher watcher;
} pager_tally;

struct fst_backtest {
  const fst_slo_config *slo;
  fst_backtest_score score;
  fst_time watched;
  size_t subject_steps; /* judged or not */
  pager_tally pagers[FST_PAGERS];
  subject_state fleet;
  fst_host_table hosts;
  uint64_t layout;
};

typedef struct {
  fst_time now, step;
  fst_time horizon; /* at least a step */
  const char *host;
  subject_state *subject;
  bool begins; /* a violation */
} moment;

fst_backtest *fst_backtest_new(const fst_slo_config *slo) {
  fst_backtest *backtest = FST_ARRAY(fst_backtest, 1);
  if (backtest)
    *backtest = (fst_backtest){.slo = slo,
                               .score = {.ready = -1, .budget_left = NAN},
                               .hosts = {.size = sizeof(subject_state)}};
  return backtest;
}

void fst_backtest_free(fst_backtest *backtest) {
  if (!backtest)
    return;
  for (size_t i = 0; i < FST_PAGERS; i++)
    free(backtest->pagers[i].leads);
  fst_host_table_release(&backtest->hosts);
  free(backtest);
}

void fst_backtest_watch(fst_backtest *backtest, fst_page_watcher watcher) {
  backtest->pagers[FST_PAGER_WARNING].watcher = watcher;
}

static void follow_violation(fst_backtest *backtest, fst_verdict verdict,
                             moment *at) {
  subject_state *subject = at->subject;
  at->begins = verdict == FST_VIOLATED && !subject->violating;
  backtest->subject_steps++;
  backtest->score.steps += verdict != FST_UNJUDGED;
  backtest->score.violating_steps += verdict == FST_VIOLATED;
  backtest->score.violations += at->begins;
  if (at->begins)
    subject->began = at->now;
  if (verdict == FST_VIOLATED) {
    subject->violating = true;
    subject->good_steps = 0;
  } else if (verdict == FST_MET &&
             ++subject->good_steps >= backtest->slo->hits) {
    subject->violating = false;
  }
  if (subject->violating)
    subject->excused_until = at->now + at->horizon + 1;
}

static int count_catch(pager_tally *pager, page_state *page, const moment *at) {
  size_t place = pager->score.caught % MOST_LEADS;
  if (FST_RESERVE(pager->leads, pager->lead_capacity, place + 1))
    return -ENOMEM;
  fst_time lead = at->subject->began - page->opened;
  lead = lead > FST_NEAR_HORIZONS * at->horizon ? 0 : lead;
  pager->leads[place] = fst_seconds(lead);
  pager->score.caught++;
  pager->score.caught_early += lead > 0;
  page->caught = true;
  return 0;
}

/* A NaN lead is a false alarm. */
static void decide(pager_tally *pager, page_state *page, const moment *at,
                   double lead) {
  page->undecided = false;
  pager->score.real += !isnan(lead);
  pager->score.false_alarms += isnan(lead) != 0;
  if (pager->watcher.decided)
    pager->watcher.decided(pager->watcher.context, at->host, page->opened,
                           lead);
}

static int follow_page(pager_tally *pager, page_state *page, bool open,
                       const moment *at) {
  const subject_state *subject = at->subject;
  bool was_open = page->open;
  bool rises = open && !was_open;
  if (page->undecided &&
      (rises || at->now - page->opened > FST_NEAR_HORIZONS * at->horizon ||
       (!was_open && at->now - page->last_open > at->horizon)))
    decide(pager, page, at, NAN);
  if (rises) {
    page->undecided = true;
    page->opened = at->now;
    pager->score.pages++;
  }
  page->open = open;
  page->last_open = open ? at->now : page->last_open;
  page->caught &= !at->begins;
  if (!subject->violating) {
    page->doubtful[0] += open && at->now >= subject->excused_until;
    return 0;
  }
  memset(page->doubtful, 0, sizeof page->doubtful);
  if (page->undecided)
    decide(pager, page, at, fst_seconds(subject->began - page->opened));
  return (open || was_open) && !page->caught ? count_catch(pager, page, at) : 0;
}

/* The doubtful steps of the oldest horizon were false. */
static void pass_horizons(fst_backtest *backtest, const moment *at) {
  int64_t period = at->now / at->horizon;
  int64_t passed =
      FST_MIN(llabs(period - at->subject->period), FST_NEAR_HORIZONS + 1);
  at->subject->period = period;
  for (; passed; passed--)
    for (size_t i = 0; i < FST_PAGERS; i++) {
      uint32_t *doubtful = at->subject->pages[i].doubtful;
      backtest->pagers[i].score.false_steps += doubtful[FST_NEAR_HORIZONS];
      memmove(doubtful + 1, doubtful, FST_NEAR_HORIZONS * sizeof *doubtful);
      doubtful[0] = 0;
    }
}

/* The headroom that a line through the last horizon leaves in one more. */
static double follow_line(const moment *at, double headroom) {
  subject_state *subject = at->subject;
  double steps = (double)at->horizon / at->step;
  double pull = 3 / (FST_MAX(steps, 6) + 2);
  if (!subject->has_line)
    subject->once = subject->twice = headroom;
  subject->has_line = true;
  subject->once += pull * (headroom - subject->once);
  subject->twice += pull * (subject->once - subject->twice);
  double lag = subject->once - subject->twice;
  if (fabs(lag) < 1e-200)
    subject->once = subject->twice = headroom;
  return subject->once + lag + lag * pull / (1 - pull) * steps;
}

/* Whether a rule is on after a step in which its condition `holds` or not. */
static bool follow_rule(page_state *page, size_t hits, bool holds) {
  page->streak = holds == page->open ? 0 : page->streak + 1;
  if (page->streak < hits)
    return page->open;
  page->streak = 0;
  return holds;
}

static int step_subject(fst_backtest *backtest, moment *at,
                        const fst_outlook *outlook, const fst_alarm *alarm,
                        bool maintenance) {
  page_state *pages = at->subject->pages;
  fst_verdict verdict = maintenance || outlook->notes.maintenance
                            ? FST_UNJUDGED
                            : outlook->verdict;
  pass_horizons(backtest, at);
  follow_violation(backtest, verdict, at);
  bool open[FST_PAGERS] = {[FST_PAGER_WARNING] = alarm->condition != FST_OKAY,
                           [FST_PAGER_THRESHOLD] =
                               alarm->condition == FST_FAILURE,
                           [FST_PAGER_LOWER] = pages[FST_PAGER_LOWER].open,
                           [FST_PAGER_LINE] = pages[FST_PAGER_LINE].open};
  if (verdict != FST_UNJUDGED && outlook->notes.presence != FST_HELD) {
    size_t hits = backtest->slo->hits;
    bool violated = verdict == FST_VIOLATED;
    bool heading =
        !isnan(outlook->headroom) && follow_line(at, outlook->headroom) < 0;
    open[FST_PAGER_LOWER] = follow_rule(
        &pages[FST_PAGER_LOWER], hits,
        violated || outlook->headroom < MARGIN * fabs(outlook->limit));
    open[FST_PAGER_LINE] =
        follow_rule(&pages[FST_PAGER_LINE], hits, violated || heading);
  }
  int status = 0;
  for (size_t i = 0; i < FST_PAGERS && !status; i++)
    if (open[i] || pages[i].open || pages[i].undecided ||
        at->subject->violating)
      status = follow_page(&backtest->pagers[i], &pages[i], open[i], at);
  return status;
}

static void forget_hosts(fst_backtest *backtest, const fst_frame *frame) {
  for (size_t i = 0; i < fst_host_table_end(&backtest->hosts); i++) {
    const char *name = fst_host_table_name(&backtest->hosts, i);
    if (name && fst_frame_find_host(frame, name) < 0)
      fst_host_table_remove(&backtest->hosts, name);
  }
  backtest->layout = frame->layout;
}

int fst_backtest_step(fst_backtest *backtest, const fst_frame *frame,
                      fst_outlooks outlooks, const fst_alarm *alarms,
                      bool maintenance) {
  fst_backtest_score *score = &backtest->score;
  if (backtest->layout != frame->layout)
    forget_hosts(backtest, frame);
  if (!backtest->watched)
    score->from = frame->start;
  backtest->watched = FST_MIN(backtest->watched + frame->step, FST_TIME_MAX);
  score->until = frame->start + frame->step;
  score->budget_left = NAN;
  int status = 0;
  for (size_t i = 0; i < outlooks.count && !status; i++) {
    const fst_outlook *outlook = &outlooks.items[i];
    if (score->ready < 0 && !isnan(outlook->probability))
      score->ready = frame->start;
    score->budget_left = fmin(score->budget_left, outlook->budget_left);
    moment at = {.now = frame->start,
                 .step = frame->step,
                 .horizon = FST_MAX(backtest->slo->horizon, frame->step),
                 .host = outlook->host,
                 .subject = outlook->host ? fst_host_table_add(&backtest->hosts,
                                                               outlook->host)
                                          : &backtest->fleet};
    status = at.subject
                 ? step_subject(backtest, &at, outlook, &alarms[i], maintenance)
                 : -ENOMEM;
  }
  return status;
}

fst_backtest_score fst_backtest_result(fst_backtest *backtest) {
  fst_backtest_score all = backtest->score;
  for (size_t i = 0; i < FST_PAGERS; i++) {
    const pager_tally *pager = &backtest->pagers[i];
    fst_pager_score *score = &all.pagers[i];
    *score = pager->score;
    score->false_alarms_a_day =
        backtest->watched
            ? (double)score->false_alarms * FST_DAY / backtest->watched
            : NAN;
    score->false_time = backtest->subject_steps ? (double)score->false_steps /
                                                      backtest->subject_steps
                                                : NAN;
    double leads[MOST_LEADS];
    size_t count = FST_MIN(score->caught, MOST_LEADS);
    for (size_t j = 0; j < count; j++)
      leads[j] = pager->leads[j];
    /* The lower of two in the middle, so that a lead means that most were
     * early. */
    fst_sort(leads, count);
    score->lead = count ? leads[(count - 1) / 2] : NAN;
  }
  return all;
}

void fst_backtest_describe(const fst_backtest_score *score, fst_json *json) {
  static const char *const keys[FST_PAGERS] = {
      "warning", "threshold", "lower_threshold", "straight_line"};
  fst_json_number(json, "from", fst_seconds(score->from));
  fst_json_number(json, "until", fst_seconds(score->until));
  fst_json_number(json, "ready_from",
                  score->ready < 0 ? NAN : fst_seconds(score->ready));
  fst_json_number(json, "steps", score->steps);
  fst_json_number(json, "violating_steps", score->violating_steps);
  fst_json_number(json, "violations", score->violations);
  fst_json_rounded(json, "budget_left", score->budget_left, 4);
  for (size_t i = 0; i < FST_PAGERS; i++) {
    const fst_pager_score *pager = &score->pagers[i];
    fst_json_object(json, keys[i]);
    fst_json_number(json, "pages", pager->pages);
    fst_json_number(json, "real", pager->real);
    fst_json_number(json, "false_alarms", pager->false_alarms);
    fst_json_rounded(json, "false_alarms_per_day", pager->false_alarms_a_day,
                     4);
    fst_json_rounded(json, "false_time", pager->false_time, 4);
    fst_json_number(json, "caught", pager->caught);
    fst_json_number(json, "caught_early", pager->caught_early);
    fst_json_number(json, "lead_seconds", pager->lead);
    fst_json_end_object(json);
  }
}

static void code_counts(size_t *const *counts, size_t count, fst_codec *codec) {
  for (size_t i = 0; i < count; i++)
    fst_codec_size(codec, counts[i], SIZE_MAX / 2);
}

static void code_pager(pager_tally *pager, fst_codec *codec) {
  fst_pager_score *score = &pager->score;
  size_t *counts[] = {&score->pages,        &score->real,
                      &score->false_alarms, &score->caught,
                      &score->caught_early, &score->false_steps};
  code_counts(counts, FST_COUNT(counts), codec);
  size_t leads = FST_MIN(score->caught, MOST_LEADS);
  if (FST_RESERVE(pager->leads, pager->lead_capacity, leads)) {
    score->caught = 0;
    codec->status = -ENOMEM;
    return;
  }
  for (size_t i = 0; i < leads; i++) {
    FST_CODEC(codec, pager->leads[i]);
    fst_codec_require(codec, isfinite(pager->leads[i]));
  }
}

static void code_subject(void *item, fst_codec *codec, void *context) {
  (void)context;
  subject_state *subject = item;
  fst_codec_bool(codec, &subject->violating);
  fst_codec_bool(codec, &subject->has_line);
  fst_codec_size(codec, &subject->good_steps, SIZE_MAX / 2);
  fst_codec_time(codec, &subject->began);
  FST_CODEC(codec, subject->excused_until);
  fst_codec_time(codec, &subject->period);
  FST_CODEC(codec, subject->once);
  FST_CODEC(codec, subject->twice);
  for (size_t i = 0; i < FST_PAGERS; i++) {
    page_state *page = &subject->pages[i];
    fst_codec_bool(codec, &page->open);
    fst_codec_bool(codec, &page->undecided);
    fst_codec_bool(codec, &page->caught);
    FST_CODEC(codec, page->streak);
    fst_codec_time(codec, &page->opened);
    fst_codec_time(codec, &page->last_open);
    FST_CODEC_ARRAY(codec, page->doubtful, FST_COUNT(page->doubtful));
  }
}

void fst_backtest_codec(fst_backtest *backtest, fst_codec *codec) {
  fst_backtest_score *score = &backtest->score;
  fst_codec_time(codec, &backtest->watched);
  fst_codec_time(codec, &score->from);
  fst_codec_time(codec, &score->until);
  fst_time ready = score->ready + 1;
  fst_codec_time(codec, &ready);
  score->ready = ready - 1;
  FST_CODEC(codec, score->budget_left);
  size_t *counts[] = {&score->steps, &score->violating_steps,
                      &score->violations, &backtest->subject_steps};
  code_counts(counts, FST_COUNT(counts), codec);
  for (size_t i = 0; i < FST_PAGERS; i++)
    code_pager(&backtest->pagers[i], codec);
  code_subject(&backtest->fleet, codec, NULL);
  fst_host_table_codec(&backtest->hosts, codec, code_subject);
}
