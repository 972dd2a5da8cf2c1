/* The states of a small simulated fleet, followed as a daemon follows them. */
#include "tests/unit/rig.h"
#include "tests/unit/scarcity.h"

#include "core/base/array.h"
#include "core/base/random.h"
#include "core/base/stats.h"
#include "core/states/states.h"

#include <stdio.h>

enum { HOSTS = 8, METRICS = 3, VISIT = 20 };

/* What the fleet does in one step. */
typedef struct {
  double cpu, disk;
  double queue;  /* 0: there is no such metric */
  double wobble; /* of cpu, on all hosts alike */
  double odd;    /* added to one host's disk */
  size_t silent;
  bool violated;
} scene;

static const scene quiet = {.cpu = 20, .disk = 100};
static const scene busy = {.cpu = 60, .disk = 100, .violated = true};
static const scene backup = {.cpu = 20, .disk = 500};

typedef struct {
  fst_config *config;
  fst_states *states;
  fst_random random;
  fst_time now;
  char queue_name[32];
  bool holds_jobs;
  fst_state_reading reading; /* the last; its pointers are stale */
  char name[200];
  size_t readings, changes, unknown, radical;
  unsigned highest_id;
  double digest; /* of all readings */
} fleet;

static fleet fleet_of(const char *options, fst_time step) {
  fleet made = {.config = config_of(options, step),
                .random = {1},
                .now = 20000 * FST_DAY,
                .queue_name = "queue"};
  made.states = fst_states_new(made.config->fleets);
  require(made.states);
  return made;
}

static fleet plain_fleet(void) {
  return fleet_of("<States>\nRebuild \"12h\"\nWindow \"2d\"\n</States>",
                  5 * FST_MINUTE);
}

static void release(fleet *it) {
  fst_states_free(it->states);
  fst_config_free(it->config);
}

static void note_reading(fleet *it, const fst_state_reading *reading) {
  it->changes += it->readings++ && reading->state != it->reading.state;
  it->unknown += !reading->state;
  it->radical += reading->radical_change != NULL;
  it->reading = *reading;
  snprintf(it->name, sizeof it->name, "%s", reading->name);
  it->digest += reading->state * (double)it->readings;
  for (size_t i = 0; i < reading->state_count; i++) {
    const fst_state_outlook *state = &reading->states[i];
    it->highest_id = FST_MAX(it->highest_id, state->id);
    it->digest += state->id * (state->share + state->next);
  }
}

static void step(fleet *it, scene now) {
  static const char *const names[HOSTS] = {"a", "b", "c", "d",
                                           "e", "f", "g", "h"};
  double levels[] = {now.cpu + now.wobble * fst_random_normal(&it->random),
                     now.disk, now.queue};
  fst_metric metrics[] = {
      {.name = "cpu"}, {.name = "disk"}, {.name = it->queue_name}};
  fst_cell cells[HOSTS][METRICS];
  fst_host hosts[HOSTS];
  fst_frame frame = {.start = it->now,
                     .step = it->config->fleets->step,
                     .metrics = metrics,
                     .metric_count = METRICS - !now.queue,
                     .hosts = hosts,
                     .host_count = HOSTS,
                     .reporting = HOSTS - now.silent,
                     .silent = now.silent};
  for (size_t h = 0; h < HOSTS; h++)
    hosts[h] = (fst_host){names[h], true, cells[h], 0};
  for (size_t m = 0; m < frame.metric_count; m++) {
    fst_moments all = {0};
    for (size_t h = 0; h < frame.reporting && !isnan(levels[m]); h++) {
      double value = levels[m] + 2 * fst_random_normal(&it->random) +
                     (h == 2 && m == 1 ? now.odd : 0);
      cells[h][hosts[h].cell_count++] = (fst_cell){m, 0, value};
      fst_moments_add(&all, value);
    }
    metrics[m] =
        (fst_metric){metrics[m].name, all.count, all.count ? all.mean : NAN,
                     fst_moments_deviation(&all)};
  }
  it->now += frame.step;
  fst_state_reading reading;
  if (fst_states_step(it->states, &frame, NULL, now.violated, &reading) > 0)
    note_reading(it, &reading);
  if (!it->holds_jobs)
    fst_job_do(fst_states_take_job(it->states), NULL);
}

/* Returns the state at the end. */
static unsigned stay(fleet *it, scene now, size_t steps) {
  while (steps--)
    step(it, now);
  return it->reading.state;
}

static void alternate(fleet *it, scene one, scene other, size_t rounds) {
  while (rounds--) {
    stay(it, one, VISIT);
    stay(it, other, VISIT);
  }
}

/* The caller frees it. */
static char *description(const fleet *it) {
  fst_json *json = fst_json_new(false);
  require(json);
  fst_json_object(json, NULL);
  fst_states_describe(it->states, json, true);
  fst_json_end_object(json);
  const char *text = fst_json_finish(json);
  require(text);
  char *copy = strdup(text);
  require(copy);
  fst_json_free(json);
  return copy;
}

static bool tells(const fleet *it, const char *words) {
  char *text = description(it);
  bool found = strstr(text, words);
  free(text);
  return found;
}

/* Saves and loads the states. Returns the size of what was saved. */
static size_t restart(fleet *it, fst_job *unfinished) {
  fst_codec saver = fst_codec_saver();
  fst_states_codec(it->states, &saver);
  if (unfinished)
    unfinished->finish(unfinished, -ECANCELED);
  fst_states_free(it->states);
  it->states = fst_states_new(it->config->fleets);
  require(it->states);
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  fst_states_codec(it->states, &loader);
  free(saver.output);
  assert_int_equal(loader.status, 0);
  return saver.position;
}

TEST(a_provisional_model_comes_after_120_of_the_fleets_steps) {
  fleet it = fleet_of("", 10 * FST_SECOND);
  stay(&it, quiet, 60);
  stay(&it, busy, 59);
  fst_states_health health = fst_states_get_health(it.states);
  assert_false(health.ready);
  assert_mentions(health.waiting, "119");
  stay(&it, busy, 31);
  assert_int_equal(it.readings, 1);
  assert_int_equal(it.reading.step, 5 * FST_MINUTE);
  assert_string_equal(it.name, "high cpu");
  assert_true(tells(&it, "\"provisional\":true"));
  unsigned number = it.reading.state;
  for (size_t round = 0; round < 9; round++) {
    stay(&it, quiet, 300);
    assert_int_equal(stay(&it, busy, 300), number);
  }
  assert_true(tells(&it, "\"provisional\":false"));
  assert_int_equal(it.highest_id, 2);
  release(&it);
}

TEST(a_fleet_without_hosts_has_no_state) {
  fleet it = plain_fleet();
  for (fst_time i = 0; i < 200; i++) {
    fst_frame frame = {.start = i * 5 * FST_MINUTE, .step = 5 * FST_MINUTE};
    assert_int_equal(fst_states_step(it.states, &frame, NULL, 0, &it.reading),
                     0);
  }
  assert_null(fst_states_take_job(it.states));
  release(&it);
}

TEST(numbers_last_while_shares_change_and_after_an_absence) {
  fleet it = plain_fleet();
  alternate(&it, quiet, busy, 6);
  unsigned high = it.reading.state, low = stay(&it, quiet, VISIT);
  for (size_t round = 0; round < 6; round++) {
    assert_int_equal(stay(&it, busy, 70), high);
    assert_int_equal(stay(&it, quiet, 10), low);
  }
  assert_int_equal(it.unknown + it.radical, 0);
  alternate(&it, quiet, backup, 20);
  assert_false(tells(&it, "high cpu"));
  alternate(&it, quiet, busy, 8);
  assert_int_equal(it.reading.state, high);
  assert_int_equal(it.highest_id, 3);
  release(&it);
}

TEST(a_nightly_backup_and_quiet_weekends_become_states) {
  fleet it = fleet_of("<States>\nRebuild \"2d\"\n</States>", 15 * FST_MINUTE);
  scene weekend = {.cpu = 5, .disk = 100};
  unsigned nights = 0, weekends = 0;
  for (size_t day = 0; day < 21; day++) {
    if (day == 14)
      it.unknown = it.radical = 0;
    nights = stay(&it, backup, 4);
    if (day == 20)
      assert_mentions(it.name, "high disk");
    weekends = stay(&it, day % 7 < 5 ? busy : weekend, 92);
  }
  assert_int_equal(it.reading.state_count, 3);
  assert_int_not_equal(nights, weekends);
  assert_mentions(it.name, "low cpu");
  assert_int_equal(it.unknown + it.radical, 0);
  release(&it);
}

TEST(something_never_seen_is_state_0_and_one_bad_step_is_not) {
  fleet it = plain_fleet();
  alternate(&it, busy, quiet, 6);
  it.holds_jobs = true;
  it.changes = 0;
  stay(&it, (scene){.cpu = 20, .disk = NAN}, 1); /* a counter's reset */
  stay(&it, (scene){.cpu = 20, .disk = 1e30}, 1);
  unsigned known = stay(&it, quiet, 5);
  assert_int_equal(it.changes, 0);
  assert_int_equal(stay(&it, (scene){.cpu = 95, .disk = 100}, 2), 0);
  assert_int_equal(stay(&it, quiet, 2), known);
  fst_states_request_training(it.states);
  assert_int_equal(fst_job_do(fst_states_take_job(it.states), NULL), 0);
  assert_int_equal(stay(&it, quiet, 1), known);
  assert_int_equal(it.reading.state_count, 2);
  release(&it);
}

TEST(half_a_fleet_going_silent_shows) {
  fleet it = plain_fleet();
  alternate(&it, busy, quiet, 6);
  scene outage = quiet;
  outage.silent = HOSTS / 2;
  assert_int_equal(stay(&it, outage, 2), 0);
  assert_int_equal(stay(&it, outage, 150), 3);
  assert_mentions(it.name, "hosts silent");
  release(&it);
}

TEST(the_next_model_uses_a_new_metric) {
  fleet it = plain_fleet();
  stay(&it, quiet, 200);
  assert_string_equal(it.name, "steady");
  scene idle = quiet, backlog = quiet;
  idle.queue = 10;
  backlog.queue = 80;
  size_t readings = it.readings;
  alternate(&it, idle, backlog, 20);
  assert_int_equal(it.readings - readings, 40 * VISIT);
  assert_string_equal(it.name, "high queue");
  release(&it);
}

TEST(hovering_at_a_border_does_not_flicker) {
  fleet it = plain_fleet();
  for (size_t i = 0; i < 600; i++)
    step(&it, (scene){40 + 20 * sin(i / 15.0), 100, .wobble = 1});
  it.holds_jobs = true;
  char *text = description(&it);
  const char *threshold = strstr(text, "\"threshold\":");
  require(threshold);
  scene border = {strtod(strchr(threshold, ':') + 1, NULL), 100, .wobble = 1};
  free(text);
  it.changes = 0;
  stay(&it, border, 200);
  assert_in_range(it.changes, 0, 15); /* the tree's verdict changes 100 times */
  release(&it);
}

TEST(a_radical_change_is_told_once_and_recorded) {
  fleet it = plain_fleet();
  alternate(&it, quiet, busy, 28);
  assert_int_equal(it.radical, 0);
  alternate(&it, backup, (scene){.cpu = 90, .disk = 900}, 24);
  assert_int_equal(it.radical, 1);
  assert_true(tells(&it, "\"radical_changes\":[{\"time\":"));
  assert_int_equal(it.reading.state_count, 2);
  assert_in_range(it.reading.state, 3, 4);
  release(&it);
}

TEST(it_tells_violations_odd_hosts_and_the_users_names) {
  fleet it =
      fleet_of("<States>\nName 2 \"rush <hour>\"\n</States>", 5 * FST_MINUTE);
  for (size_t round = 0; round < 5; round++) {
    stay(&it, quiet, 30);
    stay(&it, busy, 10);
  }
  assert_string_equal(it.name, "rush <hour>");
  assert_true(tells(&it, "\"dwell\":3000,\"violation_rate\":1}"));
  assert_true(tells(&it, "\"violation_rate\":0}"));
  assert_true(tells(&it, "\"odd_hosts\":[]"));
  stay(&it, (scene){.cpu = 60, .disk = 100, .odd = 40}, 10);
  assert_true(tells(&it, "\"odd_hosts\":[{\"host\":\"c\""));
  assert_true(tells(&it, "\"metric\":\"disk\",\"value\":1"));
  release(&it);
}

TEST(a_resumed_run_gives_the_uninterrupted_runs_answers) {
  static const char options[] =
      "<States>\nStep 180\nWindow \"8h\"\nRebuild \"3h\"\n</States>";
  fleet whole = fleet_of(options, FST_MINUTE),
        cut = fleet_of(options, FST_MINUTE);
  cut.holds_jobs = true;
  for (size_t i = 0; i < 900; i++) {
    scene now = {40 + 20 * sin(i / 15.0), i < 700 ? 100 : 300, .wobble = 3,
                 .odd = 20};
    step(&whole, now);
    step(&cut, now);
    fst_job *job = fst_states_take_job(cut.states);
    if (job || i % 13 == 0)
      restart(&cut, job);
    fst_job_do(fst_states_take_job(cut.states), NULL);
  }
  assert_true(whole.changes > 10);
  assert_near(cut.digest, whole.digest, 0);
  char *texts[] = {description(&whole), description(&cut)};
  assert_string_equal(texts[0], texts[1]);
  free(texts[0]);
  free(texts[1]);
  release(&whole);
  release(&cut);
}

TEST(another_step_keeps_the_model_and_its_numbers) {
  fleet it = plain_fleet();
  alternate(&it, quiet, busy, 4);
  unsigned high = it.reading.state;
  it.config->fleets->states.step *= 2;
  restart(&it, NULL);
  assert_int_equal(stay(&it, busy, 2), high);
  assert_int_equal(it.reading.step, 10 * FST_MINUTE);
  alternate(&it, quiet, busy, 10);
  assert_int_equal(it.reading.state, high);
  assert_true(tells(&it, "\"step\":600"));
  release(&it);
}

TEST(the_old_model_answers_while_a_job_is_out) {
  fleet it = plain_fleet();
  alternate(&it, quiet, busy, 4);
  unsigned high = it.reading.state;
  fst_states_request_training(it.states);
  fst_job *job = fst_states_take_job(it.states);
  require(job);
  fst_time trained = fst_states_get_health(it.states).trained;
  alternate(&it, quiet, busy, 8);
  assert_int_equal(it.reading.state, high);
  fst_cancel cancel = {true};
  assert_int_equal(fst_job_do(job, &cancel), -ECANCELED);
  assert_int_equal(fst_states_get_health(it.states).trained, trained);
  stay(&it, busy, 1);
  assert_int_equal(fst_states_get_health(it.states).trained, it.now);
  release(&it);
}

TEST(relearning_forgets_what_came_before) {
  fleet it = plain_fleet();
  alternate(&it, quiet, busy, 4);
  fst_time deploy = it.now;
  alternate(&it, quiet, backup, 4);
  assert_true(tells(&it, "high cpu"));
  fst_states_relearn(it.states, deploy);
  stay(&it, backup, 2);
  assert_int_equal(it.reading.state_count, 2);
  assert_false(tells(&it, "high cpu"));
  release(&it);
}

TEST(a_clock_set_back_and_a_long_gap_are_survived) {
  fleet it = plain_fleet();
  alternate(&it, quiet, busy, 4);
  unsigned high = it.reading.state;
  it.now -= 2 * FST_HOUR;
  size_t readings = it.readings;
  assert_int_not_equal(stay(&it, quiet, 3), high);
  assert_int_equal(it.readings, readings + 3);
  it.now += 30 * FST_DAY;
  assert_int_equal(stay(&it, busy, 3), high);
  release(&it);
}

TEST(metrics_that_come_and_go_do_not_pile_up) {
  fleet it = plain_fleet();
  scene now = {.cpu = 20, .disk = 100, .queue = 5};
  size_t sizes[2];
  for (size_t i = 0; i < 80; i++) {
    snprintf(it.queue_name, sizeof it.queue_name, "queue%zu", i);
    stay(&it, now, VISIT);
    if (i % 40 == 39)
      sizes[i / 40] = restart(&it, NULL);
  }
  assert_true(sizes[1] < 1.1 * sizes[0]);
  release(&it);
}

TEST(any_failed_allocation_leaves_it_usable) {
  fleet it = plain_fleet();
  for (size_t i = 0; i < 125; i++)
    step(&it, i % 60 < 8 ? backup
                         : (scene){.cpu = 40 + 20 * sin(i / 8.0), .disk = 100});
  bool failed = true;
  for (size_t nth = 1; failed; nth += 1 + nth / 16) {
    fst_states_request_training(it.states);
    scarcity_fail_nth(nth);
    fst_job_do(fst_states_take_job(it.states), NULL);
    failed = scarcity_end();
  }
  scarcity_fail_one_in(3, 1);
  stay(&it, (scene){.cpu = 20, .disk = 100, .queue = 5}, 150);
  assert_true(scarcity_end());
  stay(&it, backup, 3);
  assert_mentions(it.name, "high disk");
  release(&it);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_provisional_model_comes_after_120_of_the_fleets_steps),
      cmocka_unit_test(a_fleet_without_hosts_has_no_state),
      cmocka_unit_test(numbers_last_while_shares_change_and_after_an_absence),
      cmocka_unit_test(a_nightly_backup_and_quiet_weekends_become_states),
      cmocka_unit_test(something_never_seen_is_state_0_and_one_bad_step_is_not),
      cmocka_unit_test(half_a_fleet_going_silent_shows),
      cmocka_unit_test(the_next_model_uses_a_new_metric),
      cmocka_unit_test(hovering_at_a_border_does_not_flicker),
      cmocka_unit_test(a_radical_change_is_told_once_and_recorded),
      cmocka_unit_test(it_tells_violations_odd_hosts_and_the_users_names),
      cmocka_unit_test(a_resumed_run_gives_the_uninterrupted_runs_answers),
      cmocka_unit_test(another_step_keeps_the_model_and_its_numbers),
      cmocka_unit_test(the_old_model_answers_while_a_job_is_out),
      cmocka_unit_test(relearning_forgets_what_came_before),
      cmocka_unit_test(a_clock_set_back_and_a_long_gap_are_survived),
      cmocka_unit_test(metrics_that_come_and_go_do_not_pile_up),
      cmocka_unit_test(any_failed_allocation_leaves_it_usable)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
