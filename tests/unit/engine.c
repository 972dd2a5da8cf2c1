/* The whole engine on the simulated fleet: stopped and resumed, with a changed
 * configuration, and short of memory. */
#include "tests/unit/rig.h"

#include "core/base/random.h"
#include "core/engine/fleet.h"
#include "core/engine/publish.h"
#include "core/frame/framer.h"
#include "tests/sim/fleet_sim.h"
#include "tests/unit/scarcity.h"

#define LATENCY "Metric latency_ms\nMax 130\nTarget 90\n"
#define FLEET_SLO "<SLO \"all\">\n" LATENCY "</SLO>\n"
#define HOST_SLO                                                               \
  "<SLO \"each\">\n" LATENCY "Scope host\nClassifier tan\n</SLO>\n"
#define SELDOM "<States>\nRebuild \"1d\"\n</States>\n"

typedef struct {
  fst_config *config;
  fst_framer *framer;
  fst_fleet *fleet;
  fst_publisher publisher;
  kept_log log;
  uint32_t digest; /* of all that was published and said */
  size_t risks, states, notices, failures;
  bool unknown_state_open; /* as receivers see it */
} rig;

static void digest(rig *engine, const void *bytes, size_t size) {
  engine->digest = engine->digest * 31 + fst_hash(bytes, size);
}

static void take_output(void *context, const fst_output *output) {
  rig *engine = context;
  digest(engine, output->type_instance, strlen(output->type_instance));
  digest(engine, output->values, output->count * sizeof(double));
  engine->risks += strcmp(output->type_instance, "risk") == 0;
  engine->states += strcmp(output->type_instance, "state") == 0;
}

static int take_results(void *context, const fst_results *results) {
  rig *engine = context;
  return fst_publish(&engine->publisher, results, &(fst_drops){0}, take_output,
                     engine);
}

static int take_notice(void *context, const fst_notice *notice) {
  rig *engine = context;
  /* Earlier incidents are remembered by the journal, which is not here. */
  const char *like = strstr(notice->message, "; like ");
  digest(engine, notice->message,
         like ? (size_t)(like - notice->message) : strlen(notice->message));
  engine->notices += notice->send;
  if (notice->send && notice->kind == FST_NOTICE_UNKNOWN_STATE)
    engine->unknown_state_open = notice->condition != FST_OKAY;
  return 0;
}

static bool start(rig *engine, const char *settings) {
  scarcity_pause();
  engine->config = config_of(settings, 5 * FST_MINUTE);
  scarcity_resume();
  fst_logger logger = {keep_line, &engine->log};
  engine->framer = fst_framer_new(engine->config->fleets, logger);
  engine->fleet = fst_fleet_new(engine->config->fleets, logger);
  return engine->framer && engine->fleet;
}

static void stop(rig *engine) {
  fst_publisher_release(&engine->publisher);
  fst_fleet_free(engine->fleet);
  fst_framer_free(engine->framer);
  fst_config_free(engine->config);
}

static sim_fleet *simulation(void) {
  sim_settings settings = SIM_DEFAULTS;
  settings.hosts = 5;
  sim_fleet *sim = sim_new(&settings);
  require(sim);
  return sim;
}

static void run(rig *engine, sim_fleet *sim, int steps) {
  for (int i = 0; i < steps; i++) {
    scarcity_pause();
    fst_batch *batch = fst_batch_new();
    sim_step(sim);
    require(batch && sim_fill(sim, batch) == 0);
    scarcity_resume();
    fst_framer_add(engine->framer, batch);
    fst_batch_free(batch);
    const fst_frame *frame;
    fst_sink sink = {take_results, take_notice, engine};
    while (fst_framer_next(engine->framer, &frame) == 1) {
      int status = fst_fleet_step(engine->fleet, frame, &sink);
      assert_true(status == 0 || status == -ENOMEM);
      engine->failures += status < 0;
    }
  }
}

static int code(rig *engine, fst_codec *codec) {
  fst_framer_codec(engine->framer, codec);
  fst_fleet_alerts_codec(engine->fleet, codec, 0,
                         &(fst_sink){NULL, take_notice, engine});
  fst_fleet_models_codec(engine->fleet, codec);
  return codec->status;
}

static void restart(rig *engine, const char *settings) {
  fst_codec saver = fst_codec_saver();
  assert_int_equal(code(engine, &saver), 0);
  stop(engine);
  require(start(engine, settings));
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  assert_int_equal(code(engine, &loader), 0);
  free(saver.output);
}

TEST(a_run_that_is_often_restarted_gives_the_same_answers) {
  const char *settings = FLEET_SLO HOST_SLO SELDOM;
  rig whole = {0}, broken = {0};
  sim_fleet *one = simulation(), *other = simulation();
  require(start(&whole, settings) && start(&broken, settings));
  for (int part = 0; part < 12; part++) {
    run(&whole, one, 47);
    run(&broken, other, 47);
    if (whole.digest != broken.digest)
      fail_msg("they differ after %d restarts", part);
    restart(&broken, settings);
  }
  assert_true(whole.risks > 1000 && whole.states > 300 && whole.notices > 3);
  stop(&whole);
  stop(&broken);
  sim_free(one);
  sim_free(other);
}

TEST(a_changed_configuration_keeps_what_still_applies) {
  rig engine = {0};
  sim_fleet *sim = simulation();
  require(start(&engine, HOST_SLO FLEET_SLO SELDOM));
  run(&engine, sim, 300);
  restart(&engine, "<SLO \"new\">\nMetric cpu\nMax 30\n</SLO>\n" FLEET_SLO
                   "Exclude net_out\n" SELDOM);
  engine.risks = engine.states = 0;
  run(&engine, sim, 10);
  assert_int_equal(engine.risks, 10);
  assert_int_equal(engine.states, 10);
  stop(&engine);
  sim_free(sim);
}

TEST(an_alert_about_states_is_closed_whatever_becomes_of_their_settings) {
  const char *changed[] = {"<States>\nEnable false\n</States>", SELDOM};
  for (size_t i = 0; i < FST_COUNT(changed); i++) {
    rig engine = {0};
    sim_fleet *sim = simulation();
    require(start(&engine, "<States>\nRebuild \"1d\"\nNotify true\n</States>"));
    for (int step = 0; step < 3000 && !engine.unknown_state_open; step++)
      run(&engine, sim, 1);
    assert_true(engine.unknown_state_open);
    restart(&engine, changed[i]);
    run(&engine, sim, 300);
    assert_false(engine.unknown_state_open);
    stop(&engine);
    sim_free(sim);
  }
}

TEST(a_metric_that_matches_nothing_is_named_once) {
  rig engine = {0};
  sim_fleet *sim = simulation();
  require(start(&engine, "<SLO \"a\">\nMetric latency\nMax 1\n</SLO>"));
  run(&engine, sim, 60);
  assert_mentions(engine.log.text, "\"latency\" matches nothing; "
                                   "nearest: \"latency_ms\"");
  assert_int_equal(engine.log.lines, 1);
  stop(&engine);
  sim_free(sim);
}

static void describe(const rig *engine) {
  fst_json *json = fst_json_new(false);
  if (json) {
    fst_json_object(json, NULL);
    fst_fleet_describe(engine->fleet, json, true);
    fst_json_end_object(json);
  }
  fst_json_free(json);
}

TEST(it_survives_failed_allocations_and_then_recovers) {
  const size_t odds[] = {10, 100, 700};
  for (size_t i = 0; i < FST_COUNT(odds); i++) {
    rig engine = {0};
    sim_fleet *sim = simulation();
    require(start(&engine, FLEET_SLO HOST_SLO SELDOM));
    scarcity_fail_one_in(odds[i], i);
    for (int part = 0; part < 10; part++) {
      run(&engine, sim, 25);
      describe(&engine);
    }
    scarcity_end();
    assert_true(engine.failures > 0);
    run(&engine, sim, 200);
    engine.risks = engine.states = 0;
    restart(&engine, FLEET_SLO HOST_SLO SELDOM);
    run(&engine, sim, 5);
    assert_true(engine.risks >= 25 && engine.states == 5);
    stop(&engine);
    sim_free(sim);
  }
}

TEST(loading_reports_each_failed_allocation) {
  const char *settings = FLEET_SLO HOST_SLO SELDOM;
  rig engine = {0};
  sim_fleet *sim = simulation();
  require(start(&engine, settings));
  run(&engine, sim, 200);
  fst_codec saver = fst_codec_saver();
  assert_int_equal(code(&engine, &saver), 0);
  stop(&engine);
  bool failed = true;
  for (size_t nth = 1; failed; nth++) {
    scarcity_fail_nth(nth);
    fst_codec loader = fst_codec_loader(saver.output, saver.position);
    int status = start(&engine, settings) ? code(&engine, &loader) : -ENOMEM;
    failed = scarcity_end();
    /* Never damage, for which a good file would be set aside. */
    assert_true(status == 0 || (failed && status == -ENOMEM));
    stop(&engine);
  }
  free(saver.output);
  sim_free(sim);
}

TEST(reading_settings_reports_each_failed_allocation) {
  bool failed = true;
  for (size_t nth = 1; failed; nth++) {
    scarcity_fail_nth(nth);
    fst_config *config = fst_config_new();
    fst_error error;
    int status =
        config ? fst_config_parse(
                     config,
                     "<Fleet a>\nHost \"/b/\"\nMaintenance \"03:00-04:00\"\n"
                     "<Fold c>\nMatch d\n</Fold>\n" FLEET_SLO
                     "<States>\nName 1 e\n</States>\n</Fleet>",
                     &error)
               : -ENOMEM;
    failed = scarcity_end();
    assert_int_equal(status, failed ? -ENOMEM : 0);
    fst_config_free(config);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_run_that_is_often_restarted_gives_the_same_answers),
      cmocka_unit_test(a_changed_configuration_keeps_what_still_applies),
      cmocka_unit_test(
          an_alert_about_states_is_closed_whatever_becomes_of_their_settings),
      cmocka_unit_test(a_metric_that_matches_nothing_is_named_once),
      cmocka_unit_test(it_survives_failed_allocations_and_then_recovers),
      cmocka_unit_test(loading_reports_each_failed_allocation),
      cmocka_unit_test(reading_settings_reports_each_failed_allocation)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
