/* The report of the running daemon: the present from status.json, and the past
 * from report.json, which is written less often. */
#include "cli/common/daemon.h"
#include "cli/report/report.h"
#include "core/base/array.h"

#include <math.h>
#include <string.h>

static double field(yajl_val track, const char *name, size_t index) {
  return fst_json_get_number(fst_json_at(fst_json_get(track, name), index),
                             NULL);
}

static fst_time time_at(yajl_val times, size_t index) {
  return cli_json_time(fst_json_at(times, index), NULL);
}

static int replay_track(report_review *review, const fst_slo_config *slo,
                        yajl_val track) {
  yajl_val times = fst_json_get(track, "time");
  size_t count = fst_json_length(times), first = 0;
  /* What came before the clocks were last set back does not fit the rest. */
  for (size_t i = 1; i < count; i++)
    if (time_at(times, i) <= time_at(times, i - 1))
      first = i;
  int status = 0;
  for (size_t i = first; i < count && status == 0; i++) {
    double violated = field(track, "violated", i);
    double condition = field(track, "condition", i);
    fst_outlook outlook = {.value = field(track, "value", i),
                           .limit = field(track, "limit", i),
                           .verdict = violated > 0    ? FST_VIOLATED
                                      : violated == 0 ? FST_MET
                                                      : FST_UNJUDGED,
                           .probability = field(track, "probability", i),
                           .budget_left = NAN,
                           .burn_rate = NAN};
    fst_alarm alarm = {.condition =
                           fmin(fmax(condition, FST_OKAY), FST_FAILURE)};
    fst_slo_results results = {
        .config = slo, .outlooks = {&outlook, 1}, .alarms = &alarm};
    status = report_review_step(review, time_at(times, i), &results, false);
  }
  return status;
}

static void blame(report_review *review, const char *slo, yajl_val notices) {
  for (size_t i = 0; i < fst_json_length(notices); i++) {
    yajl_val notice = fst_json_at(notices, i);
    yajl_val causes = fst_json_get(notice, "causes");
    if (strcmp(fst_json_get_string(notice, "slo"), slo) != 0)
      continue;
    for (size_t j = 0; j < fst_json_length(causes); j++)
      report_review_blame(review, NULL, cli_json_time(notice, "time"),
                          fst_json_get_string(fst_json_at(causes, j), "text"));
  }
}

static int add_review(report_fleet *fleet, yajl_val past, yajl_val slo) {
  double hits = fst_json_get_number(slo, "hits");
  fst_slo_config config = {.name = (char *)fst_json_get_string(slo, "name"),
                           .min = fst_json_get_bool(slo, "minimum") ? 0 : NAN,
                           .percentile = NAN,
                           .horizon = cli_json_time(slo, "horizon"),
                           .hits = fmin(fmax(hits, 1), INT32_MAX)};
  bool pooled = strcmp(fst_json_get_string(slo, "scope"), "host") == 0;
  report_review *review = report_review_new(
      &config, FST_MAX(cli_json_time(past, "step"), 1), pooled);
  if (!review)
    return -ENOMEM;
  fleet->reviews[fleet->review_count++] = review;
  int status = replay_track(review, &config, fst_json_get(slo, "track"));
  blame(review, config.name, fst_json_get(past, "notices"));
  return status;
}

/* `past` may be NULL. */
static int describe_fleet(const cli_daemon *daemon, yajl_val present,
                          yajl_val past, fst_json *json) {
  fst_error why;
  bool fresh = cli_daemon_check_fresh(daemon, present, 0, &why) == 0;
  yajl_val slos = fst_json_get(past, "slos");
  report_fleet fleet = {.present = present,
                        .states = fst_json_get(past, "states"),
                        .stale = fresh ? NULL : why.message,
                        .reviews =
                            FST_ARRAY(report_review *, fst_json_length(slos))};
  int status = fleet.reviews ? 0 : -ENOMEM;
  for (size_t i = 0; i < fst_json_length(slos) && status == 0; i++)
    status = add_review(&fleet, past, fst_json_at(slos, i));
  if (status == 0)
    report_fleet_describe(&fleet, json);
  report_fleet_release(&fleet);
  return status;
}

static yajl_val same_fleet(const cli_daemon *daemon, yajl_val fleet) {
  for (size_t i = 0; i < daemon->fleet_count; i++)
    if (strcmp(fst_json_get_string(daemon->fleets[i], "name"),
               fst_json_get_string(fleet, "name")) == 0)
      return daemon->fleets[i];
  return NULL;
}

int report_from_daemon(const cli_args *args, fst_json *json, fst_error *error) {
  cli_daemon present, past = {0};
  int status = cli_daemon_read(args, FST_STORED_STATUS, &present, error);
  if (status == 0)
    status = cli_daemon_read(args, FST_STORED_REPORT, &past, error);
  for (size_t i = 0; status == 0 && i < present.fleet_count; i++)
    if (describe_fleet(&present, present.fleets[i],
                       same_fleet(&past, present.fleets[i]), json) < 0)
      status = fst_fail_memory(error);
  cli_daemon_release(&present);
  cli_daemon_release(&past);
  return status;
}
