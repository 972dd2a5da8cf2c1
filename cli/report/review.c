#include "cli/report/review.h"

#include "cli/report/calibration.h"
#include "cli/report/series.h"
#include "core/base/array.h"
#include "core/eval/backtest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ALERTS = 2000 };

/* From a rise from OKAY to the return. Times are the ends of steps, as in the
 * notifications. */
typedef struct {
  size_t subject;
  fst_time raised;
  fst_time cleared; /* or 0 */
  fst_condition worst;
  double peak; /* of the probability */
  bool decided;
  double lead; /* NaN for a false alarm */
  size_t cause_count;
  char causes[REPORT_CAUSES][FST_MESSAGE_SIZE];
} alert;

typedef struct {
  bool alerting;
  size_t alert_number;
  report_forecasts forecasts;
} subject_state;

struct report_review {
  fst_slo_config slo;
  fst_time step;
  bool pooled;
  fst_backtest *backtest;
  report_series series;
  report_calibration calibration;
  fst_names *names; /* "" is the fleet */
  subject_state *subjects;
  size_t subject_capacity;
  size_t alert_count;        /* ever */
  alert alerts[MOST_ALERTS]; /* a ring of the latest */
};

/* NULL if there is none of that number, or no longer. */
static alert *alert_at(report_review *review, size_t number) {
  bool kept = number < review->alert_count &&
              review->alert_count - number <= MOST_ALERTS;
  return kept ? &review->alerts[number % MOST_ALERTS] : NULL;
}

static int find_subject(const report_review *review, const char *host) {
  return fst_names_find(review->names, host ? host : "");
}

static void take_verdict(void *context, const char *host, fst_time opened,
                         double lead) {
  report_review *review = context;
  size_t subject = find_subject(review, host);
  alert *each;
  for (size_t n = review->alert_count - 1;
       (each = alert_at(review, n)) && each->raised > opened; n--)
    if (each->subject == subject && each->raised == opened + review->step) {
      each->decided = true;
      each->lead = lead;
    }
}

report_review *report_review_new(const fst_slo_config *slo, fst_time step,
                                 bool pooled) {
  report_review *review = FST_ARRAY(report_review, 1);
  if (!review)
    return NULL;
  review->slo = *slo;
  review->step = step;
  review->pooled = pooled;
  review->series =
      (report_series){.width = step, .minimum = fst_slo_config_is_minimum(slo)};
  review->calibration.horizon = slo->horizon;
  review->names = fst_names_new();
  review->backtest = fst_backtest_new(&review->slo);
  if (!review->names || !review->backtest) {
    report_review_free(review);
    return NULL;
  }
  fst_backtest_watch(review->backtest,
                     (fst_page_watcher){take_verdict, review});
  return review;
}

void report_review_free(report_review *review) {
  if (!review)
    return;
  for (size_t i = 0; i < review->subject_capacity; i++)
    report_forecasts_release(&review->subjects[i].forecasts);
  free(review->subjects);
  fst_names_free(review->names);
  fst_backtest_free(review->backtest);
  report_series_release(&review->series);
  free(review);
}

static void follow_alert(report_review *review, size_t number, fst_time end,
                         fst_condition condition, double probability) {
  subject_state *subject = &review->subjects[number];
  if (!subject->alerting && condition != FST_OKAY) {
    subject->alerting = true;
    subject->alert_number = review->alert_count++;
    review->alerts[subject->alert_number % MOST_ALERTS] =
        (alert){.subject = number, .raised = end, .peak = NAN, .lead = NAN};
  }
  alert *open =
      subject->alerting ? alert_at(review, subject->alert_number) : NULL;
  subject->alerting = condition != FST_OKAY;
  if (!open)
    return;
  open->worst = FST_MAX(open->worst, condition);
  open->peak = fmax(open->peak, probability);
  open->cleared = subject->alerting ? 0 : end;
}

int report_review_step(report_review *review, fst_time start,
                       const fst_slo_results *results, bool maintenance) {
  for (size_t i = 0; i < results->outlooks.count; i++) {
    const fst_outlook *outlook = &results->outlooks.items[i];
    int number =
        fst_names_add(review->names, outlook->host ? outlook->host : "");
    if (number < 0 ||
        FST_RESERVE(review->subjects, review->subject_capacity, number + 1) <
            0 ||
        report_calibration_step(
            &review->calibration, &review->subjects[number].forecasts,
            (report_forecast){start, outlook->probability},
            maintenance ? FST_UNJUDGED : outlook->verdict) < 0)
      return -ENOMEM;
    follow_alert(review, number, start + review->step,
                 results->alarms[i].condition, outlook->probability);
  }
  fst_frame when = {.start = start, .step = review->step};
  int status = fst_backtest_step(review->backtest, &when, results->outlooks,
                                 results->alarms, maintenance);
  return status < 0 ? status
                    : report_series_add(&review->series,
                                        fst_slo_timeline_point_of(
                                            start, results, maintenance));
}

void report_review_blame(report_review *review, const char *host, fst_time time,
                         const char *cause) {
  bool anyone = !host || review->pooled;
  size_t subject = find_subject(review, host);
  alert *each;
  for (size_t n = review->alert_count - 1;
       (each = alert_at(review, n)) && each->raised >= time; n--)
    if (each->raised == time && (anyone || each->subject == subject) &&
        each->cause_count < REPORT_CAUSES)
      fst_text_append(each->causes[each->cause_count++], FST_MESSAGE_SIZE, "%s",
                      cause);
}

static void describe_alert(const report_review *review, const alert *each,
                           fst_json *json) {
  const char *host = fst_names_get(review->names, each->subject);
  fst_json_object(json, NULL);
  fst_json_string(json, "host", *host ? host : NULL);
  fst_json_number(json, "raised", fst_seconds(each->raised));
  fst_json_number(json, "cleared",
                  each->cleared ? fst_seconds(each->cleared) : NAN);
  fst_json_bool(json, "failed", each->worst == FST_FAILURE);
  fst_json_rounded(json, "peak", each->peak, 3);
  fst_json_bool(json, "decided", each->decided);
  fst_json_number(json, "lead", each->lead);
  fst_json_array(json, "causes");
  for (size_t i = 0; i < each->cause_count; i++)
    fst_json_string(json, NULL, each->causes[i]);
  fst_json_end_array(json);
  fst_json_end_object(json);
}

void report_review_describe(report_review *review, fst_json *json) {
  fst_backtest_score score = fst_backtest_result(review->backtest);
  fst_json_object(json, NULL);
  fst_json_string(json, "name", review->slo.name);
  fst_json_bool(json, "pooled", review->pooled);
  fst_backtest_describe(&score, json);
  fst_json_array(json, "alerts");
  const alert *each;
  for (size_t n = review->alert_count - 1; (each = alert_at(review, n)); n--)
    describe_alert(review, each, json);
  fst_json_end_array(json);
  if (!review->pooled)
    report_calibration_describe(&review->calibration, json);
  report_series_describe(&review->series, json);
  fst_json_end_object(json);
}
