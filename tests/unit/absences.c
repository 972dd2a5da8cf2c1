/* Which hosts that stop are a loss. Steps are of ten minutes. */
#include "tests/unit/rig.h"

#include "core/base/random.h"
#include "core/frame/framer.h"

#include <stdio.h>

#define STEP (10 * FST_MINUTE)
#define START (20000 * FST_DAY)

enum { HOUR = 6, DAY = 144 };

typedef struct {
  fst_config *config;
  fst_framer *framer;
  fst_batch *batch;
  int step;
  const fst_frame *frame; /* the last */
  size_t most_lost;
} rig;

static rig rig_new(const char *settings) {
  rig made = {.config = config_of(settings, STEP), .batch = fst_batch_new()};
  made.framer = fst_framer_new(made.config->fleets, (fst_logger){0});
  require(made.framer && made.batch);
  return made;
}

static void rig_free(rig *fleet) {
  fst_framer_free(fleet->framer);
  fst_batch_free(fleet->batch);
  fst_config_free(fleet->config);
}

static void put(rig *fleet, const char *host, const char *series,
                double value) {
  fst_series_type type = {FST_GAUGE, NAN, NAN, true};
  fst_sample sample = {START + fleet->step * STEP,
                       {.gauge = value},
                       fst_batch_host(fleet->batch, host),
                       fst_batch_series(fleet->batch, series, &type),
                       STEP};
  assert_int_equal(fst_batch_add(fleet->batch, sample), 0);
}

static void put_hosts(rig *fleet, const char *prefix, int first, int count) {
  for (int i = first; i < first + count; i++) {
    char name[64];
    snprintf(name, sizeof name, "%s%02d", prefix, i);
    put(fleet, name, "load", 1);
  }
}

static void close_step(rig *fleet) {
  fleet->batch->complete_until = START + ++fleet->step * STEP;
  fst_framer_add(fleet->framer, fleet->batch);
  fst_batch_clear(fleet->batch);
  while (fst_framer_next(fleet->framer, &fleet->frame) == 1)
    fleet->most_lost = FST_MAX(fleet->most_lost, fleet->frame->lost);
}

static void run(rig *fleet, int steps, int first, int count) {
  while (steps--) {
    put_hosts(fleet, "web", first, count);
    close_step(fleet);
  }
}

/* Returns the size of what was saved. */
static size_t restart(rig *fleet, const char *settings) {
  fst_codec saver = fst_codec_saver();
  fst_framer_codec(fleet->framer, &saver);
  int step = fleet->step;
  rig_free(fleet);
  *fleet = rig_new(settings);
  fleet->step = step;
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  fst_framer_codec(fleet->framer, &loader);
  assert_int_equal(loader.status, 0);
  free(saver.output);
  return saver.position;
}

TEST(a_loss_stays_until_the_hosts_return_or_are_retired) {
  rig fleet = rig_new("");
  run(&fleet, 20, 0, 30);
  run(&fleet, 3 * DAY, 0, 6);
  restart(&fleet, "");
  const fst_absence *absences;
  assert_int_equal(fst_framer_absences(fleet.framer, &absences), 24);
  run(&fleet, 1, 0, 6);
  assert_int_equal(fleet.frame->host_count, 6);
  assert_int_equal(fleet.frame->silent, 24);
  assert_int_equal(fleet.frame->lost, 24);
  assert_string_equal(fleet.frame->absences[0].name, "web06");
  assert_int_equal(fleet.frame->absences[0].heard, START + 19 * STEP);

  assert_int_equal(fst_framer_retire(fleet.framer, "web29"), 0);
  assert_int_equal(fst_framer_retire(fleet.framer, "web29"), -ENOENT);
  assert_int_equal(fst_framer_absences(fleet.framer, &absences), 23);
  run(&fleet, 1, 0, 28);
  assert_int_equal(fleet.frame->lost, 1);
  restart(&fleet, "Host \"/^web[01]/\"");
  run(&fleet, 1, 0, 28);
  assert_int_equal(fleet.frame->silent, 0);
  rig_free(&fleet);
}

TEST(a_host_may_be_retired_shortly_before_it_stops) {
  for (int late = 0; late < 2; late++) {
    rig fleet = rig_new("");
    run(&fleet, 20, 0, 3);
    assert_int_equal(fst_framer_retire(fleet.framer, "web02"), 1);
    run(&fleet, late ? DAY : 2, 0, 3);
    run(&fleet, 5, 0, 2);
    assert_int_equal(fleet.most_lost, late);
    assert_int_equal(fleet.frame->host_count, 2 + late);
    rig_free(&fleet);
  }
}

TEST(hosts_that_do_not_return_from_a_long_outage_are_lost) {
  rig fleet = rig_new("");
  run(&fleet, 20, 0, 5);
  fleet.step += DAY;
  run(&fleet, 1, 0, 2);
  assert_int_equal(fleet.frame->lost, 3);
  rig_free(&fleet);
}

TEST(only_one_of_its_family_replaces_a_host) {
  rig fleet = rig_new("");
  run(&fleet, 2 * DAY, 0, 5);
  for (int i = 0; i < 20; i++) {
    put_hosts(&fleet, "db", 0, 2);
    run(&fleet, 1, 2, 3);
  }
  assert_int_equal(fleet.frame->lost, 2);
  put_hosts(&fleet, "db", 0, 2);
  run(&fleet, 1, 2, 4);
  assert_int_equal(fleet.frame->lost, 1);
  rig_free(&fleet);
}

TEST(autoscaling_is_quiet_but_a_crash_is_not) {
  enum { SAME_NAMES, NEWEST_GO, OLDEST_GO, KINDS };
  for (int kind = 0; kind < KINDS; kind++) {
    rig fleet = rig_new("");
    int first = 0;
    for (int day = 0; day < 8; day++) {
      run(&fleet, 9 * HOUR, first, 10);
      for (int i = 0; i < 8 * HOUR; i++) {
        put_hosts(&fleet, "web", first + 10 + (kind == NEWEST_GO) * 20 * day,
                  20);
        run(&fleet, 1, first, 10);
      }
      first += kind == OLDEST_GO ? 20 : 0;
      run(&fleet, 7 * HOUR, first, 10);
      /* The first scale-in takes hosts that were there from the start. */
      if (kind == OLDEST_GO && day == 0)
        fleet.most_lost = 0;
      if (kind == OLDEST_GO && day == 1)
        fleet.most_lost = fleet.frame->lost;
    }
    assert_int_equal(fleet.most_lost, 0);
    assert_int_equal(fleet.frame->silent, 0);
    run(&fleet, 3 * DAY, first, 4);
    assert_int_equal(fleet.frame->lost, 6);
    rig_free(&fleet);
  }
}

/* Containers with random names, of which each step replaces some. */
TEST(containers_are_quiet_and_leave_nothing_behind) {
  enum { SLOTS = 30 };
  const char *const forms[] = {"", "shop-7d9f8-", "i-0"};
  for (size_t form = 0; form < FST_COUNT(forms); form++) {
    rig fleet = rig_new("");
    fst_random random = {form};
    char names[SLOTS][40] = {""};
    size_t sizes[2] = {0};
    for (int step = 0; step < 4 * DAY; step++) {
      for (int i = 0; i < SLOTS; i++) {
        if (!step || !fst_random_below(&random, 20))
          snprintf(names[i], sizeof names[i], "%s%012llx", forms[form],
                   (unsigned long long)(fst_random_next(&random) >> 16));
        put(&fleet, names[i], "load", 1);
      }
      close_step(&fleet);
      if (step == DAY || step == 4 * DAY - 2) {
        assert_int_equal(fleet.most_lost, 0);
        sizes[step > DAY] = restart(&fleet, "");
      }
      if (step == 2 * HOUR)
        fleet.most_lost = 0;
    }
    assert_true(sizes[1] < sizes[0] * 1.5);
    for (int step = 0; step < DAY; step++) {
      put(&fleet, names[0], "load", 1);
      close_step(&fleet);
    }
    assert_in_range(fleet.frame->lost, SLOTS - 1, SLOTS + 5);
    rig_free(&fleet);
  }
}

TEST(lost_hosts_are_bounded) {
  rig fleet = rig_new("MaxHosts 20\nForget 600");
  for (int step = 0; step < 200; step++) {
    char family[] = {(char)('g' + step % 20), (char)('g' + step / 20), '\0'};
    put_hosts(&fleet, family, 0, 1);
    close_step(&fleet);
  }
  assert_in_range(fleet.frame->lost, 20, 23);
  rig_free(&fleet);
}

TEST(a_lost_site_is_named_with_its_hosts) {
  rig fleet = rig_new("Merge \"/^fleet-/\"");
  for (int step = 0; step < DAY; step++) {
    put(&fleet, "fleet-east", "fleetstate/fleet_hosts:reporting", 7);
    put(&fleet, step < 20 ? "fleet-site1" : "fleet-site2",
        "fleetstate/fleet_hosts:reporting", 40);
    close_step(&fleet);
  }
  assert_int_equal(fleet.frame->reporting, 47);
  assert_int_equal(fleet.frame->silent, 40);
  assert_int_equal(fleet.frame->absence_count, 1);
  assert_string_equal(fleet.frame->absences->name, "fleet-site1");
  assert_true(fleet.frame->absences->site && fleet.frame->absences->lost);
  rig_free(&fleet);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loss_stays_until_the_hosts_return_or_are_retired),
      cmocka_unit_test(a_host_may_be_retired_shortly_before_it_stops),
      cmocka_unit_test(hosts_that_do_not_return_from_a_long_outage_are_lost),
      cmocka_unit_test(only_one_of_its_family_replaces_a_host),
      cmocka_unit_test(autoscaling_is_quiet_but_a_crash_is_not),
      cmocka_unit_test(containers_are_quiet_and_leave_nothing_behind),
      cmocka_unit_test(lost_hosts_are_bounded),
      cmocka_unit_test(a_lost_site_is_named_with_its_hosts)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
