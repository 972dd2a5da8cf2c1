#include "core/eval/backtest.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <stdlib.h>

enum { WARNING, THRESHOLD, PAGERS };

/* Beyond this many real pages, the median lead is that of the latest ones. */
enum { MOST_LEADS = 1 << 20 };

/* One subject's last page. */
typedef struct {
  bool open;
  bool undecided;
  bool caught; /* the violation that goes on */
  fst_time opened, last_open;
} page_state;

typedef struct {
  bool violating;
  size_t good_steps; /* in a row */
  fst_time began;
  page_state pages[PAGERS];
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
  pager_tally pagers[PAGERS];
  fst_names *names; /* "" is the fleet */
  subject_state *subjects;
  size_t subject_capacity;
};

fst_backtest *fst_backtest_new(const fst_slo_config *slo) {
  fst_backtest *backtest = FST_ARRAY(fst_backtest, 1);
  if (!backtest || !(backtest->names = fst_names_new())) {
    free(backtest);
    return NULL;
  }
  backtest->slo = slo;
  backtest->score = (fst_backtest_score){.ready = -1, .budget_left = NAN};
  return backtest;
}

void fst_backtest_free(fst_backtest *backtest) {
  if (!backtest)
    return;
  for (size_t i = 0; i < PAGERS; i++)
    free(backtest->pagers[i].leads);
  fst_names_free(backtest->names);
  free(backtest->subjects);
  free(backtest);
}

void fst_backtest_watch(fst_backtest *backtest, fst_page_watcher watcher) {
  backtest->pagers[WARNING].watcher = watcher;
}

/* Returns whether a violation begins. */
static bool follow_violation(fst_backtest *backtest, subject_state *subject,
                             fst_verdict verdict, fst_time now) {
  bool begins = verdict == FST_VIOLATED && !subject->violating;
  backtest->score.steps += verdict != FST_UNJUDGED;
  backtest->score.violating_steps += verdict == FST_VIOLATED;
  backtest->score.violations += begins;
  if (begins)
    subject->began = now;
  if (verdict == FST_VIOLATED) {
    subject->violating = true;
    subject->good_steps = 0;
  } else if (verdict == FST_MET &&
             ++subject->good_steps >= backtest->slo->hits) {
    subject->violating = false;
  }
  return begins;
}

static int count_real(pager_tally *pager, fst_time lead) {
  size_t place = pager->score.real % MOST_LEADS;
  if (FST_RESERVE(pager->leads, pager->lead_capacity, place + 1))
    return -ENOMEM;
  pager->leads[place] = fst_seconds(lead);
  pager->score.real++;
  return 0;
}

typedef struct {
  fst_time now, horizon;
  const char *host;
  const subject_state *subject;
  bool begins; /* a violation */
} moment;

static void decide(const pager_tally *pager, page_state *page, const moment *at,
                   double lead) {
  page->undecided = false;
  if (pager->watcher.decided)
    pager->watcher.decided(pager->watcher.context, at->host, page->opened,
                           lead);
}

static int follow_page(pager_tally *pager, page_state *page, bool open,
                       const moment *at) {
  fst_pager_score *score = &pager->score;
  if (at->begins) {
    page->caught = false;
    score->caught_early += page->open;
  }
  if (at->subject->violating && (open || page->open) && !page->caught) {
    page->caught = true;
    score->caught++;
  }
  bool rises = open && !page->open;
  bool expired = !page->open && at->now - page->last_open > at->horizon;
  if (page->undecided && (rises || expired)) {
    decide(pager, page, at, NAN);
    score->false_alarms++;
  }
  if (rises) {
    page->undecided = true;
    page->opened = at->now;
    score->pages++;
  }
  page->open = open;
  if (open)
    page->last_open = at->now;
  if (!page->undecided || !at->subject->violating)
    return 0;
  fst_time lead = at->subject->began - page->opened;
  decide(pager, page, at, fst_seconds(lead));
  return count_real(pager, lead);
}

static int step_subject(fst_backtest *backtest, fst_time now,
                        const fst_outlook *outlook, const fst_alarm *alarm,
                        bool maintenance) {
  int number =
      fst_names_add(backtest->names, outlook->host ? outlook->host : "");
  if (number < 0 ||
      FST_RESERVE(backtest->subjects, backtest->subject_capacity, number + 1))
    return -ENOMEM;
  subject_state *subject = &backtest->subjects[number];
  fst_verdict verdict = maintenance ? FST_UNJUDGED : outlook->verdict;
  moment at = {.now = now,
               .horizon = backtest->slo->horizon,
               .host = outlook->host,
               .subject = subject,
               .begins = follow_violation(backtest, subject, verdict, now)};
  /* FAILURE is the plain threshold. */
  bool open[PAGERS] = {[WARNING] = alarm->condition != FST_OKAY,
                       [THRESHOLD] = alarm->condition == FST_FAILURE};
  int status = 0;
  for (size_t i = 0; i < PAGERS && !status; i++)
    status =
        follow_page(&backtest->pagers[i], &subject->pages[i], open[i], &at);
  return status;
}

int fst_backtest_step(fst_backtest *backtest, const fst_frame *frame,
                      fst_outlooks outlooks, const fst_alarm *alarms,
                      bool maintenance) {
  fst_backtest_score *score = &backtest->score;
  if (!backtest->watched)
    score->from = frame->start;
  backtest->watched += frame->step;
  score->until = frame->start + frame->step;
  score->budget_left = NAN;
  int status = 0;
  for (size_t i = 0; i < outlooks.count && !status; i++) {
    const fst_outlook *outlook = &outlooks.items[i];
    if (score->ready < 0 && !isnan(outlook->probability))
      score->ready = frame->start;
    score->budget_left = fmin(score->budget_left, outlook->budget_left);
    status =
        step_subject(backtest, frame->start, outlook, &alarms[i], maintenance);
  }
  return status;
}

static fst_pager_score score_of(pager_tally *pager, fst_time watched) {
  fst_pager_score score = pager->score;
  score.false_alarms_a_day =
      watched ? (double)score.false_alarms * FST_DAY / watched : NAN;
  score.lead = fst_quantile(pager->leads, FST_MIN(score.real, MOST_LEADS), 0.5);
  return score;
}

fst_backtest_score fst_backtest_result(fst_backtest *backtest) {
  fst_backtest_score score = backtest->score;
  score.warning = score_of(&backtest->pagers[WARNING], backtest->watched);
  score.threshold = score_of(&backtest->pagers[THRESHOLD], backtest->watched);
  return score;
}

static void describe_pager(const fst_pager_score *score, const char *key,
                           fst_json *json) {
  fst_json_object(json, key);
  fst_json_number(json, "pages", score->pages);
  fst_json_number(json, "real", score->real);
  fst_json_number(json, "false_alarms", score->false_alarms);
  fst_json_rounded(json, "false_alarms_per_day", score->false_alarms_a_day, 4);
  fst_json_number(json, "caught", score->caught);
  fst_json_number(json, "caught_early", score->caught_early);
  fst_json_number(json, "lead_seconds", score->lead);
  fst_json_end_object(json);
}

void fst_backtest_describe(const fst_backtest_score *score, fst_json *json) {
  fst_json_number(json, "from", fst_seconds(score->from));
  fst_json_number(json, "until", fst_seconds(score->until));
  fst_json_number(json, "ready_from",
                  score->ready < 0 ? NAN : fst_seconds(score->ready));
  fst_json_number(json, "steps", score->steps);
  fst_json_number(json, "violating_steps", score->violating_steps);
  fst_json_number(json, "violations", score->violations);
  fst_json_rounded(json, "budget_left", score->budget_left, 4);
  describe_pager(&score->warning, "warning", json);
  describe_pager(&score->threshold, "threshold", json);
}
