/* The tracker, on notices that are made by hand, and the journal's bounds. */
#include "core/base/array.h"
#include "core/incidents/journal.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  fst_config *config;
  fst_tracker *tracker;
  fst_frame frame;
  fst_alarm alarms[2]; /* by SLO */
  fst_finding_list findings;
} rig;

static int set_up(void **state) {
  rig *r = *state = FST_ARRAY(rig, 1);
  fst_error error;
  require(r && (r->config = fst_config_new()));
  require(!fst_config_parse(r->config,
                            "<SLO \"a\">\nMetric m\nMax 1\n</SLO>\n<SLO "
                            "\"b\">\nMetric m\nMax 2\n</SLO>",
                            &error));
  require(!fst_config_resolve(r->config, FST_MINUTE, &error));
  require((r->tracker = fst_tracker_new(r->config->fleets)));
  r->frame = (fst_frame){.start = FST_WEEK, .step = FST_MINUTE};
  return 0;
}

static int tear_down(void **state) {
  rig *r = *state;
  fst_tracker_free(r->tracker);
  fst_config_free(r->config);
  free(r);
  return 0;
}

/* One step, with at most one notice. Returns the incident that this got. */
static int64_t step(rig *r, fst_notice *notice) {
  r->frame.start += r->frame.step;
  fst_tracker_begin_step(r->tracker, &r->frame, (fst_causes){0});
  for (size_t i = 0; i < FST_COUNT(r->alarms); i++) {
    fst_outlook outlook = {.value = r->alarms[i].condition, .budget_left = NAN};
    require(!fst_tracker_take_slo(r->tracker, &r->config->fleets->slos[i],
                                  (fst_outlooks){&outlook, 1}, &r->alarms[i],
                                  false));
  }
  if (notice) {
    notice->time = r->frame.start + r->frame.step;
    fst_tracker_take_notice(r->tracker, notice);
  }
  fst_tracker_end_step(r->tracker, r->findings);
  return notice ? notice->incident : 0;
}

static int64_t alert(rig *r, size_t slo, fst_condition condition) {
  fst_notice notice = fst_notice_new(FST_NOTICE_SLO, "all", 0);
  notice.slo = r->config->fleets->slos[slo].name;
  notice.condition = r->alarms[slo].condition = condition;
  return step(r, &notice);
}

static int64_t finding(rig *r, fst_condition condition, bool send) {
  fst_notice notice = fst_notice_new(FST_NOTICE_FINDING, "all", 0);
  notice.host = "db1";
  notice.finding = "filling";
  notice.condition = condition;
  notice.send = send;
  return step(r, &notice);
}

static const fst_incident *incident(const rig *r, int64_t id) {
  const fst_incident *found = fst_tracker_find(r->tracker, id);
  require(found);
  return found;
}

static void alerts_and_findings_that_overlap_are_one(void **state) {
  rig *r = *state;
  assert_int_equal(finding(r, FST_WARNING, true), 1);
  assert_int_equal(alert(r, 0, FST_WARNING), 1);
  assert_int_equal(finding(r, FST_OKAY, true), 1);
  assert_int_equal(alert(r, 1, FST_FAILURE), 1);
  assert_int_equal(alert(r, 0, FST_OKAY), 1);
  assert_int_equal(incident(r, 1)->to, 0);
  assert_int_equal(alert(r, 1, FST_OKAY), 1);
  assert_int_equal(incident(r, 1)->to - incident(r, 1)->from, 5 * FST_MINUTE);
  assert_string_equal(incident(r, 1)->slo, "b");
  assert_int_equal(incident(r, 1)->event_count, 6);
  assert_int_equal(alert(r, 0, FST_WARNING), 2);
}

static void a_finding_that_nobody_is_told_of_opens_nothing(void **state) {
  rig *r = *state;
  assert_int_equal(finding(r, FST_WARNING, false), 0);
  const fst_finding fresh = {.id = 2,
                             .group = 2,
                             .host = (char *)"db1",
                             .text = (char *)"fills",
                             .from = r->frame.start};
  const fst_finding old = {.id = 1,
                           .group = 1,
                           .host = (char *)"web1",
                           .text = (char *)"is odd",
                           .from = FST_DAY};
  r->findings = (fst_finding_list){(const fst_finding *[]){&old, &fresh}, 2};
  assert_int_equal(alert(r, 0, FST_FAILURE), 1);
  alert(r, 0, FST_OKAY);
  assert_int_equal(incident(r, 1)->event_count, 3);
  assert_string_equal(incident(r, 1)->events[0].text, "db1 fills");
  assert_int_not_equal(incident(r, 1)->to, 0);
}

static void without_an_slo_an_unsent_finding_is_an_incident(void **state) {
  rig *r = *state;
  fst_finding odd = {.id = 1,
                     .group = 1,
                     .host = (char *)"web1",
                     .text = (char *)"is odd",
                     .from = r->frame.start + 2 * FST_MINUTE};
  fst_finding later = odd;
  later.host = (char *)"db1";
  r->findings = (fst_finding_list){(const fst_finding *[]){&odd, &later}, 1};
  size_t slos = r->config->fleets->slo_count;
  r->config->fleets->slo_count = 0;
  step(r, NULL);
  r->frame.start += 2 * FST_HOUR;
  later.from = r->frame.start + 2 * FST_MINUTE;
  r->findings.count = 2;
  step(r, NULL);
  later.to = later.from + FST_MINUTE;
  step(r, NULL);
  assert_string_equal(incident(r, 2)->title, "db1: is odd");
  assert_int_equal(incident(r, 2)->to, later.to);
  assert_true(!incident(r, 1)->to && incident(r, 1)->event_count == 1);
  r->frame.start += FST_DAY;
  step(r, NULL);
  assert_true(incident(r, 1)->to && !fst_tracker_find(r->tracker, 3));
  r->config->fleets->slo_count = slos;
}

static void an_endless_alert_is_bounded_and_gathers_no_later_one(void **state) {
  rig *r = *state;
  for (size_t i = 0; i < 3000; i++)
    alert(r, 0, i % 2 ? FST_WARNING : FST_FAILURE);
  const fst_incident *endless = incident(r, 1);
  assert_int_equal(endless->event_count + endless->events_left_out, 3000);
  assert_int_equal(endless->events[FST_INCIDENT_EVENTS - 1].time,
                   endless->updated);
  assert_int_equal(endless->symptom.step, 32 * FST_MINUTE);
  assert_near(endless->symptom.values[50], (FST_WARNING + FST_FAILURE) / 2.0,
              0.01);
  assert_int_equal(alert(r, 1, FST_FAILURE), 2);
  alert(r, 1, FST_OKAY);
  assert_true(incident(r, 2)->to && !incident(r, 1)->to);
}

static void
an_alarm_that_ends_without_a_notice_ends_its_incident(void **state) {
  rig *r = *state;
  alert(r, 0, FST_FAILURE);
  r->alarms[0].condition = FST_OKAY;
  step(r, NULL);
  assert_int_not_equal(incident(r, 1)->to, 0);
}

static void an_open_finding_does_not_make_all_misses_one(void **state) {
  rig *r = *state;
  finding(r, FST_WARNING, true);
  for (int64_t id = 1; id < 50; id++) {
    assert_int_equal(alert(r, 0, FST_FAILURE), id);
    alert(r, 0, FST_OKAY);
    r->frame.start += FST_HOUR;
  }
}

static int load(rig *r, const uint8_t *bytes, size_t size) {
  fst_tracker_free(r->tracker);
  require((r->tracker = fst_tracker_new(r->config->fleets)));
  fst_codec loader = fst_codec_loader(bytes, size);
  fst_tracker_codec(r->tracker, &loader);
  return loader.status;
}

static void what_is_open_is_stored_and_damage_is_harmless(void **state) {
  rig *r = *state;
  alert(r, 0, FST_FAILURE);
  finding(r, FST_WARNING, true);
  fst_codec saved = fst_codec_saver();
  fst_tracker_codec(r->tracker, &saved);
  for (size_t i = 0; i < saved.position; i++) {
    assert_int_equal(load(r, saved.output, i), -EBADMSG);
    saved.output[i] ^= 0x55;
    if (load(r, saved.output, saved.position) == 0)
      alert(r, 1, i % 3);
    saved.output[i] ^= 0x55;
  }
  r->alarms[1].condition = FST_OKAY;
  require(load(r, saved.output, saved.position) == 0);
  free(saved.output);
  assert_int_equal(alert(r, 0, FST_OKAY), 1);
  assert_int_equal(incident(r, 1)->to, 0);
  assert_int_equal(finding(r, FST_OKAY, true), 1);
  assert_int_equal(alert(r, 0, FST_FAILURE), 2);
}

static bool has(fst_journal *journal, int64_t id) {
  fst_json *json = fst_json_new(false);
  require(json);
  fst_json_object(json, NULL);
  int status = fst_journal_get(journal, id, json, &(fst_error){""});
  fst_json_free(json);
  return status == 0;
}

TEST(the_journal_is_bounded_by_age_and_size) {
  fst_journal *journal;
  fst_error error;
  require(!fst_journal_open(NULL, FST_JOURNAL_CREATE, &journal, &error));
  static fst_incident next = {.event_count = FST_INCIDENT_EVENTS};
  for (next.id = 1; next.id <= 200; next.id++) {
    next.from = next.id * FST_DAY;
    next.to = next.id == 2 ? 0 : next.from + FST_HOUR;
    require(!fst_journal_put(journal, "all", &next, &error));
  }
  require(!fst_journal_note(journal, 20, FST_NOTE_LABEL, "kept", &error));
  require(!fst_journal_prune(journal, 10 * FST_DAY, SIZE_MAX, &error));
  assert_true(!has(journal, 9) && has(journal, 10) && has(journal, 2));
  require(!fst_journal_prune(journal, 0, 200000, &error));
  assert_true(!has(journal, 150) && has(journal, 190) && has(journal, 20) &&
              has(journal, 2));

  /* An id is never given twice. */
  require(!fst_journal_prune(journal, FST_TIME_MAX, 0, &error));
  fst_known known = {0};
  int64_t last = 0;
  require(!fst_journal_recall(journal, "all", &known, &last, &error));
  assert_true(last == 200 && known.count == 1);
  free(known.items);
  fst_journal_close(journal);
}

TEST(a_label_is_quoted_although_closer_matches_have_none) {
  fst_known known = {0};
  static fst_incident next;
  for (next.id = 1; next.id <= FST_MOST_KNOWN + 10; next.id++) {
    next.diagnosis.signature.count = 0;
    fst_signature_add(&next.diagnosis.signature, "db", "disk", 50);
    fst_signature_add(&next.diagnosis.signature, "db", "cpu",
                      next.id == 1 ? 2 : 0);
    next.from = next.id;
    require(!fst_known_compare(&known, &next));
    strcpy(fst_known_find(&known, 1)->label, "backup");
  }
  char words[100];
  fst_known_word(&known, &next, words, sizeof words);
  assert_string_equal(words, "like incident 1 (backup)");
  assert_int_equal(known.count, FST_MOST_KNOWN);
  free(known.items);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      RIGGED(alerts_and_findings_that_overlap_are_one),
      RIGGED(a_finding_that_nobody_is_told_of_opens_nothing),
      RIGGED(without_an_slo_an_unsent_finding_is_an_incident),
      RIGGED(an_endless_alert_is_bounded_and_gathers_no_later_one),
      RIGGED(an_open_finding_does_not_make_all_misses_one),
      RIGGED(an_alarm_that_ends_without_a_notice_ends_its_incident),
      RIGGED(what_is_open_is_stored_and_damage_is_harmless),
      cmocka_unit_test(the_journal_is_bounded_by_age_and_size),
      cmocka_unit_test(a_label_is_quoted_although_closer_matches_have_none)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
