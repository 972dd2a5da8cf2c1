#include "core/engine/review.h"

#include "core/base/array.h"
#include "core/engine/slo_timeline.h"
#include "core/eval/backtest.h"
#include "core/eval/calibration.h"
#include "core/frame/host_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ALERTS = 200, MOST_WHOLE_ALERTS = 2000, MOST_CAUSES = 3 };
enum { RECENT_STEPS = 72, RECENT_ALERTS = 1 };

/* From a rise from OKAY to the return. Times are the ends of steps, as in the
 * notifications. */
typedef struct {
  char *host; /* "" is the fleet */
  fst_time raised, last;
  bool open; /* in its last step */
  bool failed;
  bool decided;
  double peak; /* of the probability */
  double lead; /* NaN for a false alarm */
  size_t cause_count;
  char *causes[MOST_CAUSES];
} alert;

/* The fleet, or one host. */
typedef struct {
  bool alerting;
  size_t alert_number;
  fst_pending_risks pending;
} subject_state;

struct fst_review {
  bool has_track; /* a template's SLOs are too many for it, and had none */
  fst_time step, now;
  fst_time judged, forecast; /* the time with a verdict, and with a risk too */
  fst_backtest *backtest;
  fst_slo_timeline timeline;
  fst_calibration calibration;
  subject_state fleet;
  fst_host_table hosts;
  uint64_t layout; /* of the last frame */
  alert *alerts;   /* a ring of the latest */
  size_t alert_capacity, most_alerts;
  size_t alert_count; /* ever */
};

/* NULL if there is none of that number, or no longer. */
static alert *alert_at(const fst_review *review, size_t number) {
  bool kept = number < review->alert_count &&
              review->alert_count - number <= review->most_alerts;
  return kept ? &review->alerts[number % review->most_alerts] : NULL;
}

static bool is_of(const alert *each, const char *host) {
  return strcmp(each->host, host ? host : "") == 0;
}

static void release_alert(alert *each) {
  free(each->host);
  for (size_t i = 0; i < each->cause_count; i++)
    free(each->causes[i]);
}

static alert *add_alert(fst_review *review, const char *host) {
  size_t place = review->alert_count % review->most_alerts;
  char *name = strdup(host ? host : "");
  if (!name ||
      FST_RESERVE(review->alerts, review->alert_capacity, place + 1) < 0) {
    free(name);
    return NULL;
  }
  release_alert(&review->alerts[place]);
  review->alerts[place] =
      (alert){.host = name, .raised = review->now, .peak = NAN, .lead = NAN};
  review->alert_count++;
  return &review->alerts[place];
}

static void take_outcome(void *context, const char *host, fst_time opened,
                         double lead) {
  fst_review *review = context;
  alert *each;
  for (size_t n = review->alert_count - 1; (each = alert_at(review, n)); n--)
    if (each->raised == opened + review->step && is_of(each, host)) {
      each->decided = true;
      each->lead = lead;
      break;
    }
}

fst_review *fst_review_new(const fst_slo_config *slo, fst_time step,
                           bool whole) {
  fst_review *review = malloc(sizeof *review);
  if (!review)
    return NULL;
  *review =
      (fst_review){.step = step,
                   .has_track = !whole && !slo->template,
                   .backtest = fst_backtest_new(slo),
                   .timeline = {.width = step,
                                .minimum = fst_slo_config_is_minimum(slo),
                                .whole = whole},
                   .calibration = {.horizon = slo->horizon},
                   .hosts = {.size = sizeof(subject_state)},
                   .most_alerts = whole ? MOST_WHOLE_ALERTS : MOST_ALERTS};
  if (!review->backtest) {
    fst_review_free(review);
    return NULL;
  }
  fst_backtest_watch(review->backtest,
                     (fst_page_watcher){take_outcome, review});
  return review;
}

void fst_review_free(fst_review *review) {
  if (!review)
    return;
  for (size_t i = 0; i < review->alert_capacity; i++)
    release_alert(&review->alerts[i]);
  free(review->alerts);
  fst_host_table_release(&review->hosts);
  fst_backtest_free(review->backtest);
  fst_slo_timeline_release(&review->timeline);
  free(review);
}

static int follow_alert(fst_review *review, subject_state *subject,
                        const fst_outlook *outlook, fst_condition condition) {
  if (!subject->alerting && condition != FST_OKAY) {
    if (!add_alert(review, outlook->host))
      return -ENOMEM;
    subject->alerting = true;
    subject->alert_number = review->alert_count - 1;
  }
  alert *latest =
      subject->alerting ? alert_at(review, subject->alert_number) : NULL;
  subject->alerting = condition != FST_OKAY;
  if (!latest)
    return 0;
  latest->failed |= condition == FST_FAILURE;
  latest->peak = fmax(latest->peak, outlook->probability);
  latest->last = review->now;
  latest->open = subject->alerting;
  return 0;
}

static subject_state *subject_of(fst_review *review, const char *host) {
  return host && *host ? fst_host_table_add(&review->hosts, host)
                       : &review->fleet;
}

/* Only the hosts that the SLO covers are kept, which may be few of the frame's.
 */
static void forget_hosts(fst_review *review, const fst_frame *frame) {
  for (size_t i = 0; i < fst_host_table_end(&review->hosts); i++) {
    const char *name = fst_host_table_name(&review->hosts, i);
    if (name && fst_frame_find_host(frame, name) < 0)
      fst_host_table_remove(&review->hosts, name);
  }
}

int fst_review_step(fst_review *review, const fst_frame *frame,
                    const fst_slo_results *results, bool maintenance) {
  review->now = frame->start + frame->step;
  if (review->layout != frame->layout)
    forget_hosts(review, frame);
  review->layout = frame->layout;
  for (size_t i = 0; i < results->outlooks.count; i++) {
    const fst_outlook *outlook = &results->outlooks.items[i];
    subject_state *subject = subject_of(review, outlook->host);
    if (!subject || follow_alert(review, subject, outlook,
                                 results->alarms[i].condition) < 0)
      return -ENOMEM;
    fst_calibration_step(&review->calibration, &subject->pending, frame->start,
                         outlook->probability,
                         maintenance ? FST_UNJUDGED : outlook->verdict);
  }
  fst_slo_timeline_point point =
      fst_slo_timeline_point_of(frame->start, results, maintenance);
  if (point.verdict != FST_UNJUDGED) {
    review->judged += frame->step;
    review->forecast += isnan(point.probability) ? 0 : frame->step;
  }
  int status = fst_backtest_step(review->backtest, frame, results->outlooks,
                                 results->alarms, maintenance);
  return status < 0 ? status : fst_slo_timeline_add(&review->timeline, point);
}

/* A cause for which there is no memory is left out. */
static void blame(alert *each, const fst_diagnosis *diagnosis) {
  for (size_t i = 0; i < FST_MIN(diagnosis->cause_count, MOST_CAUSES); i++) {
    char words[FST_MESSAGE_SIZE] = "";
    fst_cause_append(&diagnosis->causes[i], words, sizeof words);
    if ((each->causes[each->cause_count] = strdup(words)))
      each->cause_count++;
  }
}

void fst_review_notice(fst_review *review, const fst_notice *notice) {
  if (notice->kind != FST_NOTICE_SLO || !notice->diagnosis)
    return;
  alert *each;
  for (size_t n = review->alert_count - 1; (each = alert_at(review, n)); n--)
    if (each->open && !each->cause_count &&
        (notice->host ? is_of(each, notice->host)
                      : !*each->host || each->raised == notice->time))
      blame(each, notice->diagnosis);
}

static void describe_alert(const fst_review *review, const alert *each,
                           fst_json *json) {
  /* An alert ends with its host, too. */
  bool open = each->open && each->last == review->now;
  fst_json_object(json, NULL);
  fst_json_string(json, "host", *each->host ? each->host : NULL);
  fst_json_number(json, "raised", fst_seconds(each->raised));
  fst_json_number(json, "cleared", open ? NAN : fst_seconds(each->last));
  fst_json_bool(json, "failed", each->failed);
  fst_json_rounded(json, "peak", each->peak, 3);
  fst_json_bool(json, "decided", each->decided);
  fst_json_number(json, "lead", each->lead);
  fst_json_array(json, "causes");
  for (size_t i = 0; i < each->cause_count; i++)
    fst_json_string(json, NULL, each->causes[i]);
  fst_json_end_array(json);
  fst_json_end_object(json);
}

void fst_review_describe(fst_review *review, fst_json *json, bool timeline) {
  fst_backtest_score score = fst_backtest_result(review->backtest);
  fst_json_object(json, "review");
  fst_backtest_describe(&score, json);
  fst_json_number(json, "judged_seconds", fst_seconds(review->judged));
  fst_json_number(json, "forecast_seconds", fst_seconds(review->forecast));
  fst_json_array(json, "alerts");
  const alert *each;
  for (size_t n = review->alert_count - 1;
       (each = alert_at(review, n)) &&
       (timeline || review->alert_count - n <= RECENT_ALERTS);
       n--)
    describe_alert(review, each, json);
  fst_json_end_array(json);
  if (timeline)
    fst_calibration_describe(&review->calibration, json);
  fst_slo_timeline_describe(&review->timeline,
                            timeline ? SIZE_MAX : RECENT_STEPS, "series", json);
  fst_json_end_object(json);
  if (timeline && review->has_track)
    fst_slo_timeline_describe_track(&review->timeline, json);
}

static void code_alert(alert *each, fst_codec *codec) {
  fst_codec_string(codec, &each->host);
  fst_codec_time(codec, &each->raised);
  fst_codec_time(codec, &each->last);
  fst_codec_bool(codec, &each->open);
  fst_codec_bool(codec, &each->failed);
  fst_codec_bool(codec, &each->decided);
  FST_CODEC(codec, each->peak);
  FST_CODEC(codec, each->lead);
  fst_codec_size(codec, &each->cause_count, MOST_CAUSES);
  for (size_t i = 0; i < each->cause_count; i++)
    fst_codec_string(codec, &each->causes[i]);
}

static void code_alerts(fst_review *review, fst_codec *codec) {
  size_t count = FST_MIN(review->alert_count, review->most_alerts);
  fst_codec_count(codec, &count);
  for (size_t left = count; left && !codec->status; left--) {
    alert *each = codec->loading ? add_alert(review, NULL)
                                 : alert_at(review, review->alert_count - left);
    if (!fst_codec_allocated(codec, each))
      return;
    code_alert(each, codec);
    if (!codec->loading || !each->open)
      continue;
    subject_state *subject = subject_of(review, each->host);
    if (fst_codec_allocated(codec, subject))
      *subject = (subject_state){.alerting = true,
                                 .alert_number = review->alert_count - 1};
  }
}

void fst_review_codec(fst_review *review, fst_codec *codec) {
  fst_slo_timeline_codec(&review->timeline, codec);
  if (codec->version < 2)
    return;
  fst_codec_time(codec, &review->now);
  fst_codec_time(codec, &review->judged);
  fst_codec_time(codec, &review->forecast);
  code_alerts(review, codec);
  fst_calibration_codec(&review->calibration, codec);
  fst_backtest_codec(review->backtest, codec);
}
