/* What receivers are told when conditions change. */
#include "tests/unit/rig.h"

#include "core/alert/alerts.h"
#include "core/alert/wording.h"

enum { HOSTS = 8 };

static const char *const names[HOSTS] = {"a", "b", "c", "d",
                                         "e", "f", "g", "h"};

typedef struct {
  fst_config *config;
  fst_alerts *alerts;
  fst_baseline *baseline;
  fst_frame frame;
  char sent[512]; /* "HOST:CONDITION " for each notice that was sent */
  size_t recorded;
  char last[FST_MESSAGE_SIZE];
} rig;

static rig rig_of(const char *options) {
  char text[256] = "";
  fst_text_append(text, sizeof text,
                  "<SLO \"jobs\">\nMetric \"curl/response_time\"\nMax 2\nHits "
                  "1\nScope host\n%s\n</SLO>",
                  options);
  rig made = {.config = config_of(text, FST_HOUR),
              .frame = {.step = FST_HOUR, .layout = 1}};
  made.alerts = fst_alerts_new(made.config->fleets, made.config->fleets->slos);
  made.baseline = fst_baseline_new(made.config->fleets);
  require(made.alerts && made.baseline);
  return made;
}

static void rig_release(rig *slo) {
  fst_alerts_free(slo->alerts);
  fst_baseline_free(slo->baseline);
  fst_config_free(slo->config);
}

static int receive(void *context, const fst_notice *notice) {
  rig *slo = context;
  slo->recorded++;
  if (notice->send)
    fst_text_append(slo->sent, sizeof slo->sent, "%s:%s ",
                    notice->host ? notice->host : "fleet",
                    fst_condition_name(notice->condition));
  memcpy(slo->last, notice->message, sizeof slo->last);
  return 0;
}

/* A letter for each host: '.' is well, 'w' at risk, 'F' violating, ' ' gone. */
static void run(rig *slo, const char *hosts, int steps) {
  fst_outlook outlooks[HOSTS];
  size_t count = 0;
  for (size_t i = 0; hosts[i]; i++)
    if (hosts[i] != ' ')
      outlooks[count++] =
          (fst_outlook){.host = names[i],
                        .value = hosts[i] == 'F' ? 3 : 1,
                        .limit = 2,
                        .verdict = hosts[i] == 'F' ? FST_VIOLATED : FST_MET,
                        .probability = hosts[i] == '.' ? 0 : 0.9};
  for (int i = 0; i < steps; i++) {
    slo->frame.start += FST_HOUR;
    const fst_alarm *alarms;
    fst_causes causes = {.baseline = slo->baseline,
                         .slo = slo->config->fleets->slos};
    fst_circumstances around = {&slo->frame, &causes, 3, receive, slo};
    assert_int_equal(fst_baseline_step(slo->baseline, &slo->frame), 0);
    assert_int_equal(fst_alerts_step(slo->alerts, &slo->frame,
                                     (fst_outlooks){outlooks, count}, false,
                                     &alarms),
                     0);
    assert_int_equal(fst_alerts_announce(slo->alerts, &around), 0);
  }
}

static void run_incident(rig *slo) {
  run(slo, "..", 20);
  run(slo, "w.", 20);
  run(slo, "F.", 20);
  run(slo, "w.", 20);
  run(slo, "..", 20);
}

TEST(notify_chooses_what_is_sent) {
  static const char *const cases[][2] = {
      {"", "a:WARNING a:FAILURE a:WARNING a:OKAY "},
      {"Notify violations", "a:FAILURE a:OKAY "},
      {"Notify none", ""}};
  for (size_t i = 0; i < 3; i++) {
    rig slo = rig_of(cases[i][0]);
    run_incident(&slo);
    assert_string_equal(slo.sent, cases[i][1]);
    assert_int_equal(slo.recorded, 4);
    rig_release(&slo);
  }
}

TEST(a_message_stands_alone) {
  rig slo = rig_of("");
  run(&slo, "w", 20);
  assert_string_equal(slo.last, "jobs on a: 90% risk that response_time passes "
                                "2 within 6h; fleet in state 3");
  rig_release(&slo);
}

TEST(one_message_stands_for_many_hosts) {
  rig slo = rig_of("Notify violations");
  run(&slo, "F.......", 5);
  run(&slo, "FFFFFFF.", 1);
  assert_mentions(slo.last, "missed on 6 hosts (response_time of b, c, d");
  run(&slo, "FFF.....", 20);
  run(&slo, "........", 20);
  assert_string_equal(slo.sent, "a:FAILURE fleet:FAILURE a:OKAY fleet:OKAY ");
  rig_release(&slo);
}

TEST(the_alert_of_a_host_that_left_is_closed_when_it_is_forgotten) {
  rig slo = rig_of("");
  run(&slo, "F.", 1);
  run(&slo, " .", 11);
  assert_string_equal(slo.sent, "a:FAILURE ");
  run(&slo, " .", 1);
  assert_string_equal(slo.sent, "a:FAILURE a:OKAY ");
  assert_mentions(slo.last, "a was forgotten after 12h of silence");
  rig_release(&slo);
}

static void restart(rig *slo, const char *options) {
  fst_codec saver = fst_codec_saver();
  fst_alerts_codec(slo->alerts, &saver);
  rig after = rig_of(options);
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  fst_alerts_codec(after.alerts, &loader);
  after.frame = slo->frame;
  free(saver.output);
  rig_release(slo);
  *slo = after;
}

TEST(an_alert_that_was_open_at_a_restart_is_closed_once) {
  static const char *const cases[][3] = {
      {"Notify violations", "Notify violations", "a:OKAY "},
      {"Notify violations", "Notify none", "a:OKAY "},
      {"Notify none", "Notify violations", "a:FAILURE a:OKAY "}};
  for (size_t i = 0; i < 3; i++) {
    rig slo = rig_of(cases[i][0]);
    run(&slo, "F.", 5);
    restart(&slo, cases[i][1]);
    run(&slo, "F.", 5);
    run(&slo, "..", 20);
    assert_string_equal(slo.sent, cases[i][2]);
    rig_release(&slo);
  }
}

TEST(an_slo_that_is_given_up_closes_what_was_sent) {
  rig slo = rig_of("Notify violations");
  run(&slo, "F.......", 5);
  run(&slo, "FFFFFFF.", 1);
  restart(&slo, "");
  fst_circumstances around = {NULL, NULL, -1, receive, &slo};
  assert_int_equal(fst_alerts_close(slo.alerts, FST_DAY, &around), 0);
  assert_string_equal(slo.sent, "fleet:OKAY a:OKAY ");
  rig_release(&slo);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(notify_chooses_what_is_sent),
      cmocka_unit_test(an_slo_that_is_given_up_closes_what_was_sent),
      cmocka_unit_test(a_message_stands_alone),
      cmocka_unit_test(one_message_stands_for_many_hosts),
      cmocka_unit_test(
          the_alert_of_a_host_that_left_is_closed_when_it_is_forgotten),
      cmocka_unit_test(an_alert_that_was_open_at_a_restart_is_closed_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
