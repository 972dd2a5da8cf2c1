/* The live tracker, on frames that are made by hand. */
#include "core/causes/causes.h"
#include "core/base/array.h"
#include "core/base/random.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <string.h>

enum { HOSTS = 10 };
enum { CPU, DISK, ERRORS, LATENCY, MEMORY, NET, METRICS };

static const char *const metric_names[METRICS] = {
    "cpu", "disk/disk_octets:write", "errors", "latency", "memory", "net"};
static const double usual_levels[METRICS] = {30, 1e6, 0, 100, 50, 200};
static const double usual_noises[METRICS] = {2, 1e5, 0, 5, 1, 10};

/* A fleet whose tests change `levels` and `noises`. A level of NaN is unknown,
 * and a metric or host that is unknown throughout can be left unlisted. */
typedef struct {
  double levels[HOSTS][METRICS], noises[HOSTS][METRICS];
  char names[HOSTS][32];
  bool unlisted[METRICS];
  fst_random random;
  fst_config *config;
  fst_baseline *baseline;
  fst_frame frame;
  fst_metric metrics[METRICS];
  fst_host hosts[HOSTS];
  fst_cell cells[HOSTS][METRICS];
} rig;

static fst_baseline *new_baseline(const rig *r) {
  fst_baseline *baseline = fst_baseline_new(r->config->fleets);
  require(baseline);
  return baseline;
}

static void step_with(fst_baseline *baseline, const fst_frame *frame,
                      bool compliant) {
  require(compliant || fst_baseline_mark_trouble(baseline, frame, NULL) == 0);
  require(fst_baseline_step(baseline, frame) == 0);
}

static void make_frame(rig *r) {
  static const char *const instances[] = {"", "sdb"};
  fst_frame *frame = &r->frame;
  frame->start += frame->step;
  frame->instances = instances;
  frame->metric_count = 0;
  for (size_t host = 0; host < HOSTS; host++)
    r->hosts[host] = (fst_host){r->names[host], true, r->cells[host], 0};
  for (size_t metric = 0; metric < METRICS; metric++) {
    if (r->unlisted[metric])
      continue;
    for (size_t host = 0; host < HOSTS; host++) {
      double value = r->levels[host][metric] +
                     r->noises[host][metric] * fst_random_normal(&r->random);
      if (!isnan(value))
        r->cells[host][r->hosts[host].cell_count++] =
            (fst_cell){frame->metric_count, metric == DISK, value};
    }
    r->metrics[frame->metric_count++].name = metric_names[metric];
  }
}

static void run(rig *r, size_t steps, bool compliant) {
  while (steps--) {
    make_frame(r);
    step_with(r->baseline, &r->frame, compliant);
  }
}

static void restore(rig *r, size_t host) {
  memcpy(r->levels[host], usual_levels, sizeof usual_levels);
  memcpy(r->noises[host], usual_noises, sizeof usual_noises);
}

static void silence(rig *r, size_t host) {
  for (size_t metric = 0; metric < METRICS; metric++)
    r->levels[host][metric] = NAN;
}

static void configure(rig *r, const char *slo_options) {
  char text[200];
  snprintf(text, sizeof text,
           "<SLO \"s\">\nMetric \"latency\"\nMax 200\n%s\n</SLO>", slo_options);
  fst_error error;
  fst_config_free(r->config);
  require((r->config = fst_config_new()));
  require(fst_config_parse(r->config, text, &error) == 0);
  require(fst_config_resolve(r->config, FST_MINUTE, &error) == 0);
}

/* Each test starts after 200 compliant steps. */
static int set_up(void **state) {
  rig *r = *state = FST_ARRAY(rig, 1);
  require(r);
  configure(r, "");
  r->baseline = new_baseline(r);
  r->frame = (fst_frame){.step = FST_MINUTE,
                         .metrics = r->metrics,
                         .hosts = r->hosts,
                         .host_count = HOSTS,
                         .layout = 1};
  for (size_t host = 0; host < HOSTS; host++) {
    snprintf(r->names[host], sizeof r->names[host], "h%zu", host);
    restore(r, host);
  }
  run(r, 200, true);
  return 0;
}

static int tear_down(void **state) {
  rig *r = *state;
  fst_baseline_free(r->baseline);
  fst_config_free(r->config);
  free(r);
  return 0;
}

static fst_diagnosis diagnose(const rig *r, const char *host) {
  fst_diagnosis found;
  require(fst_causes_diagnose(&(fst_causes){.baseline = r->baseline,
                                            .slo = r->config->fleets->slos},
                              &r->frame, host, &found) == 0);
  return found;
}

static void assert_first(const rig *r, const char *host, size_t metric) {
  fst_diagnosis found = diagnose(r, NULL);
  assert_string_equal(found.causes[0].host, host);
  assert_string_equal(found.causes[0].metric, metric_names[metric]);
  assert_string_equal(found.hosts[0].host, host);
}

static void assert_words(const fst_cause *cause, const char *wanted) {
  char words[200] = "";
  fst_cause_append(cause, words, sizeof words);
  assert_string_equal(words, wanted);
}

#define assert_no_cause(r) assert_int_equal(diagnose(r, NULL).cause_count, 0)

static void the_slo_metric_is_no_cause(void **state) {
  rig *r = *state;
  r->levels[2][LATENCY] = 900;
  run(r, 10, false);
  assert_no_cause(r);
}

static void noise_is_never_a_cause(void **state) {
  enum { STEPS = 8000 };
  rig *r = *state;
  size_t blamed = 0;
  for (size_t i = 0; i < STEPS; i++) {
    run(r, 1, i % 400 < 350);
    blamed += diagnose(r, NULL).cause_count > 0;
  }
  assert_int_equal(blamed, 0);
}

static void a_few_abnormal_steps_name_the_instance(void **state) {
  rig *r = *state;
  r->levels[3][DISK] = 12e6;
  run(r, 2, true);
  run(r, 1, false);
  fst_diagnosis found = diagnose(r, NULL);
  assert_int_equal(found.cause_count, 1);
  assert_words(&found.causes[0], "h3 sdb disk_octets:write 12x usual");
}

static void a_build_up_does_not_become_the_reference(void **state) {
  rig *r = *state;
  for (size_t i = 0; i < 150; i++) {
    r->levels[4][CPU] += 0.4;
    run(r, 1, true);
  }
  assert_first(r, "h4", CPU);
  assert_near(diagnose(r, NULL).causes[0].usual, 30, 4);
}

static void a_slow_leak_is_found(void **state) {
  rig *r = *state;
  run(r, 3000, true);
  for (size_t i = 0; i < 800; i++) {
    r->levels[4][MEMORY] += 0.03;
    run(r, 1, true);
  }
  assert_first(r, "h4", MEMORY);
}

static void a_collapse_counts(void **state) {
  rig *r = *state;
  r->levels[1][NET] = r->noises[1][NET] = 0;
  r->levels[2][CPU] = 42;
  run(r, 5, false);
  assert_first(r, "h1", NET);
}

static void a_constant_wins_on_a_change_but_not_on_a_blip(void **state) {
  rig *r = *state;
  r->levels[2][CPU] = 42;
  run(r, 5, false);
  r->levels[1][ERRORS] = 1000;
  run(r, 1, false);
  assert_first(r, "h2", CPU);
  run(r, 5, false);
  assert_first(r, "h1", ERRORS);
}

static void a_trickle_from_nothing_does_not_beat_a_flood(void **state) {
  rig *r = *state;
  r->levels[1][ERRORS] = 1;
  r->levels[1][NET] = 20000;
  run(r, 20, false);
  assert_first(r, "h1", NET);
}

static void silence_counts_but_one_unknown_does_not(void **state) {
  rig *r = *state;
  r->levels[5][NET] = NAN;
  run(r, 1, false);
  assert_no_cause(r);
  run(r, 2, false);
  fst_diagnosis found = diagnose(r, NULL);
  assert_words(&found.causes[0], "h5 net silent");
}

static void a_sparse_series_is_not_silent(void **state) {
  rig *r = *state;
  for (size_t i = 0; i < 64; i++) {
    r->levels[5][NET] = i % 6 ? NAN : usual_levels[NET];
    run(r, 1, i < 60);
  }
  assert_no_cause(r);
}

static void half_the_fleet_silent_beats_the_load_on_the_rest(void **state) {
  rig *r = *state;
  for (size_t host = 0; host < HOSTS / 2; host++) {
    r->levels[host][CPU] *= 2;
    silence(r, HOSTS / 2 + host);
  }
  run(r, 4, false);
  fst_diagnosis found = diagnose(r, NULL);
  assert_words(&found.causes[0], "h5 silent (and 4 more hosts)");
  assert_string_equal(found.causes[1].metric, "cpu"); /* one place a group */
  assert_string_equal(found.hosts[4].host, "h9");
}

static void a_host_that_left_without_harm_is_forgotten(void **state) {
  rig *r = *state;
  silence(r, 7);
  run(r, 60, true);
  run(r, 5, false);
  assert_no_cause(r);
}

static void one_host_beats_what_all_share(void **state) {
  rig *r = *state;
  for (size_t host = 0; host < HOSTS; host++)
    r->levels[host][NET] = 330;
  r->levels[6][CPU] = 50;
  run(r, 6, false);
  assert_first(r, "h6", CPU);
  assert_int_equal(diagnose(r, NULL).causes[1].alike, HOSTS - 1);
}

static void what_all_share_is_named_if_nothing_else_is(void **state) {
  rig *r = *state;
  for (size_t host = 0; host < HOSTS; host++)
    r->levels[host][NET] = 280;
  run(r, 6, false);
  fst_diagnosis found = diagnose(r, NULL);
  assert_string_equal(found.causes[0].metric, "net");
  assert_int_equal(found.causes[0].alike, HOSTS - 1);
}

static void the_first_to_move_beats_a_larger_echo(void **state) {
  rig *r = *state;
  r->levels[6][CPU] = 55;
  run(r, 8, true);
  r->levels[6][NET] = 400;
  run(r, 4, false);
  assert_first(r, "h6", CPU);
}

static void a_job_that_did_no_harm_before_is_passed_over(void **state) {
  rig *r = *state;
  for (size_t night = 0; night < 2; night++) {
    restore(r, 1);
    run(r, 1400, true);
    r->levels[1][DISK] = 9e6;
    run(r, 20, true);
  }
  r->levels[2][CPU] = 65;
  run(r, 4, false);
  assert_first(r, "h2", CPU);
}

static void a_fault_that_returns_is_blamed_again(void **state) {
  rig *r = *state;
  for (size_t i = 0; i < 5; i++) {
    r->levels[1][DISK] = 9e6;
    r->levels[2 + i][CPU] = 60;
    run(r, 3, true);
    run(r, 10, false);
    assert_first(r, "h1", DISK);
    restore(r, 1);
    restore(r, 2 + i);
    run(r, 30, true);
  }
}

static void a_fault_that_outlasts_its_alert_hides_no_later_one(void **state) {
  rig *r = *state;
  r->levels[1][DISK] = 1e8;
  run(r, 10, false);
  run(r, 7, true);
  restore(r, 1);
  run(r, 20, true);
  r->levels[1][DISK] = 2e7;
  run(r, 4, false);
  assert_first(r, "h1", DISK);
}

static void a_harmless_spike_does_not_hide_a_collapse(void **state) {
  rig *r = *state;
  r->levels[1][NET] = 20000;
  run(r, 3, true);
  restore(r, 1);
  run(r, 20, true);
  r->levels[1][NET] = 0;
  run(r, 4, false);
  assert_first(r, "h1", NET);
}

static void a_likely_echo_is_still_listed(void **state) {
  rig *r = *state;
  r->levels[6][CPU] = 55;
  run(r, 12, true);
  r->levels[6][NET] = 270;
  run(r, 4, false);
  assert_string_equal(diagnose(r, "h6").causes[1].metric, metric_names[NET]);
}

static void a_lasting_harmless_level_becomes_usual(void **state) {
  rig *r = *state;
  r->levels[1][MEMORY] = 80;
  r->levels[2][ERRORS] = 3;
  run(r, 100, true);
  assert_no_cause(r);
}

static void a_new_host_is_judged_by_its_peers(void **state) {
  rig *r = *state;
  snprintf(r->names[9], sizeof r->names[9], "new");
  r->frame.layout++;
  r->levels[9][CPU] = 95;
  run(r, 2, false);
  assert_first(r, "new", CPU);
}

static void hosts_keep_learning_beside_one_in_trouble(void **state) {
  rig *r = *state;
  for (size_t host = 0; host < 4; host++)
    r->levels[host][MEMORY] = 90;
  for (size_t i = 0; i < 300; i++) {
    make_frame(r);
    require(fst_baseline_mark_trouble(r->baseline, &r->frame, "h3") == 0);
    step_with(r->baseline, &r->frame, true);
  }
  assert_first(r, "h3", MEMORY);
  assert_int_equal(diagnose(r, "h3").cause_count, 1);
  assert_int_equal(diagnose(r, "h2").cause_count, 0);
  assert_int_equal(diagnose(r, "stranger").cause_count, 0);
}

static void series_keep_their_past_when_indexes_shift(void **state) {
  rig *r = *state;
  for (size_t i = 0; i < 2; i++) {
    r->unlisted[CPU] = !i;
    r->frame.layout++;
    run(r, 3, true);
    assert_no_cause(r);
  }
  r->levels[8][NET] = 600;
  run(r, 3, false);
  assert_first(r, "h8", NET);
  assert_near(diagnose(r, NULL).causes[0].usual, 200, 10);
}

static fst_codec save(fst_baseline *baseline) {
  fst_codec saver = fst_codec_saver();
  fst_baseline_codec(baseline, &saver);
  require(saver.status == 0);
  return saver;
}

/* Replaces the tracker by one that is loaded from the bytes. */
static int load(rig *r, const uint8_t *bytes, size_t size) {
  fst_baseline_free(r->baseline);
  r->baseline = new_baseline(r);
  fst_codec loader = fst_codec_loader(bytes, size);
  fst_baseline_codec(r->baseline, &loader);
  return loader.status;
}

/* Changes something at random: a level, a gap, a host or the metrics. */
static bool stir(rig *r, size_t step) {
  static const double levels[] = {NAN, 0, 70, 1e30, -1e30, 1e-40};
  size_t host = fst_random_below(&r->random, HOSTS);
  size_t metric = fst_random_below(&r->random, METRICS);
  restore(r, fst_random_below(&r->random, HOSTS));
  r->levels[host][metric] =
      levels[fst_random_below(&r->random, FST_COUNT(levels))];
  if (step % 20 == 0) {
    snprintf(r->names[host], sizeof r->names[host], "h%zu-%06zu", host, step);
    r->unlisted[metric] = step % 60 == 0;
    r->frame.layout++;
  }
  return step % 100 < 85;
}

static void a_resumed_run_gives_the_same_answers(void **state) {
  rig *r = *state;
  fst_baseline *unbroken = r->baseline;
  r->baseline = NULL;
  size_t causes = 0;
  for (size_t step = 0; step < 600; step++) {
    fst_codec saved = save(step ? r->baseline : unbroken);
    require(load(r, saved.output, saved.position) == 0);
    free(saved.output);
    bool compliant = stir(r, step);
    run(r, 1, compliant);
    step_with(unbroken, &r->frame, compliant);
    fst_diagnosis wanted, got = diagnose(r, NULL);
    require(fst_causes_diagnose(&(fst_causes){.baseline = unbroken,
                                              .slo = r->config->fleets->slos},
                                &r->frame, NULL, &wanted) == 0);
    assert_int_equal(got.cause_count, wanted.cause_count);
    for (size_t i = 0; i < got.cause_count; i++, causes++) {
      assert_string_equal(got.causes[i].host, wanted.causes[i].host);
      assert_string_equal(got.causes[i].metric, wanted.causes[i].metric);
      assert_near(got.causes[i].score, wanted.causes[i].score, 0);
    }
  }
  assert_true(causes > 1000);
  fst_baseline_free(unbroken);
}

static void a_metric_excluded_since_the_save_is_dropped(void **state) {
  rig *r = *state;
  fst_codec saved = save(r->baseline);
  configure(r, "Exclude \"/^c/\"");
  require(load(r, saved.output, saved.position) == 0);
  free(saved.output);
  r->levels[0][CPU] = 99;
  run(r, 5, false);
  assert_no_cause(r);
}

static void damaged_state_is_refused_or_harmless(void **state) {
  rig *r = *state;
  fst_codec saved = save(r->baseline);
  for (size_t i = 0; i < saved.position; i++) {
    assert_int_equal(load(r, saved.output, i), -EBADMSG);
    uint8_t byte = saved.output[i];
    saved.output[i] ^= 1 + fst_random_below(&r->random, 255);
    if (load(r, saved.output, saved.position) == 0) {
      run(r, 1, i % 2);
      assert_true(isfinite(diagnose(r, NULL).causes[0].score));
    }
    saved.output[i] = byte;
  }
  free(saved.output);
}

static void state_stays_flat_as_hosts_come_and_go(void **state) {
  rig *r = *state;
  fst_codec before = save(r->baseline);
  for (size_t step = 0; step < 5000; step++)
    run(r, 1, stir(r, step));
  fst_codec after = save(r->baseline);
  assert_true(after.position <= before.position + HOSTS * strlen("-000000"));
  free(before.output);
  free(after.output);
}

TEST(a_change_is_worded_by_its_kind) {
  fst_cause cause = {.host = "a", .metric = "load/load", .usual = 2, .now = 5};
  assert_words(&cause, "a load 2.5x usual");
  cause = (fst_cause){.host = "a", .metric = "curl/up", .usual = 1, .alike = 1};
  assert_words(&cause, "a curl/up down from 1 to 0 (and 1 more host)");
  cause = (fst_cause){.host = "a", .metric = "errors", .now = 25000};
  assert_words(&cause, "a errors up from 0 to 25k");
}

TEST(a_name_is_shortened_only_while_it_stays_clear) {
  static const char *const names[][2] = {
      {"statsd/gauge-queue", "a queue silent"},
      {"exec-mail/gauge-queue", "a exec-mail/gauge-queue silent"},
      {"swap/percent-used", "a swap/percent-used silent"},
      {"disk r/s", "a disk r/s silent"}};
  for (size_t i = 0; i < FST_COUNT(names); i++) {
    fst_ranked finding = {.verdict.now = NAN};
    fst_cause cause = fst_cause_of(&finding, "a", names[i][0], "");
    assert_words(&cause, names[i][1]);
  }
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      RIGGED(the_slo_metric_is_no_cause),
      RIGGED(noise_is_never_a_cause),
      RIGGED(a_few_abnormal_steps_name_the_instance),
      RIGGED(a_build_up_does_not_become_the_reference),
      RIGGED(a_slow_leak_is_found),
      RIGGED(a_collapse_counts),
      RIGGED(a_constant_wins_on_a_change_but_not_on_a_blip),
      RIGGED(a_trickle_from_nothing_does_not_beat_a_flood),
      RIGGED(silence_counts_but_one_unknown_does_not),
      RIGGED(a_sparse_series_is_not_silent),
      RIGGED(half_the_fleet_silent_beats_the_load_on_the_rest),
      RIGGED(a_host_that_left_without_harm_is_forgotten),
      RIGGED(one_host_beats_what_all_share),
      RIGGED(what_all_share_is_named_if_nothing_else_is),
      RIGGED(the_first_to_move_beats_a_larger_echo),
      RIGGED(a_job_that_did_no_harm_before_is_passed_over),
      RIGGED(a_fault_that_returns_is_blamed_again),
      RIGGED(a_fault_that_outlasts_its_alert_hides_no_later_one),
      RIGGED(a_harmless_spike_does_not_hide_a_collapse),
      RIGGED(a_likely_echo_is_still_listed),
      RIGGED(a_lasting_harmless_level_becomes_usual),
      RIGGED(a_new_host_is_judged_by_its_peers),
      RIGGED(hosts_keep_learning_beside_one_in_trouble),
      RIGGED(series_keep_their_past_when_indexes_shift),
      RIGGED(a_resumed_run_gives_the_same_answers),
      RIGGED(a_metric_excluded_since_the_save_is_dropped),
      RIGGED(damaged_state_is_refused_or_harmless),
      RIGGED(state_stays_flat_as_hosts_come_and_go),
      cmocka_unit_test(a_change_is_worded_by_its_kind),
      cmocka_unit_test(a_name_is_shortened_only_while_it_stays_clear)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
