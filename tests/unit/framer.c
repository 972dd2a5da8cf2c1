/* What real fleets send, as live values, and the frames that it must give. */
#include "tests/unit/rig.h"

#include "core/base/random.h"
#include "core/frame/framer.h"

#include <stdio.h>

#define STEP (10 * FST_SECOND)
#define START (INT64_C(1700000000) * FST_SECOND)

enum { MOST_STEPS = 1000 };

typedef struct {
  bool closed;
  fst_metric metric; /* the watched one, without its name */
  size_t reporting, silent, hosts, metrics;
  char instance[32]; /* behind the first host's value */
} outcome;

typedef struct {
  fst_config *config;
  fst_framer *framer;
  fst_batch *batch;
  kept_log log;
  const char *watched;
  fst_time interval;
  outcome steps[MOST_STEPS];
  size_t closed;
} rig;

static rig *rig_new(const char *settings, const char *watched) {
  rig *made = calloc(1, sizeof *made);
  require(made);
  made->config = config_of(settings, STEP);
  made->framer =
      fst_framer_new(made->config->fleets, (fst_logger){keep_line, &made->log});
  made->batch = fst_batch_new();
  made->watched = watched;
  made->interval = STEP;
  require(made->framer && made->batch);
  return made;
}

static void rig_free(rig *fleet) {
  fst_framer_free(fleet->framer);
  fst_batch_free(fleet->batch);
  fst_config_free(fleet->config);
  free(fleet);
}

static void put_value(rig *fleet, const char *host, const char *series,
                      fst_time time, fst_series_type type, fst_value value) {
  fst_sample sample = {START + time, value, fst_batch_host(fleet->batch, host),
                       fst_batch_series(fleet->batch, series, &type),
                       fleet->interval};
  assert_int_equal(fst_batch_add(fleet->batch, sample), 0);
}

static void put(rig *fleet, const char *host, const char *series, fst_time time,
                double value) {
  put_value(fleet, host, series, time,
            (fst_series_type){FST_GAUGE, NAN, NAN, true},
            (fst_value){.gauge = value});
}

static fst_word numbered(const char *format, int number) {
  fst_word word = {""};
  for (const char *at = format; *at; at++)
    if (*at == '#')
      fst_text_append(word.text, sizeof word.text, "%d", number);
    else
      fst_text_append(word.text, sizeof word.text, "%c", *at);
  return word;
}

#define HOST(number) numbered("host#", number).text

static void note(rig *fleet, const fst_frame *frame) {
  int64_t index = (frame->start - START) / STEP;
  require(index >= -1 && index < MOST_STEPS);
  if (index < 0)
    return;
  outcome *step = &fleet->steps[index];
  assert_false(step->closed);
  *step = (outcome){true,
                    {.mean = NAN},
                    frame->reporting,
                    frame->silent,
                    frame->host_count,
                    frame->metric_count,
                    ""};
  fleet->closed = index + 1;
  int metric = fst_frame_find_metric(frame, fleet->watched);
  if (metric < 0)
    return;
  step->metric = frame->metrics[metric];
  const fst_cell *cell = fst_host_cell(&frame->hosts[0], metric);
  if (cell)
    snprintf(step->instance, sizeof step->instance, "%s",
             fst_frame_instance(frame, cell));
}

static void deliver(rig *fleet) {
  fst_framer_add(fleet->framer, fleet->batch);
  fst_batch_clear(fleet->batch);
  const fst_frame *frame;
  while (fst_framer_next(fleet->framer, &frame) == 1)
    note(fleet, frame);
}

static uint64_t drops(const rig *fleet, fst_drop_reason reason) {
  return fst_framer_drops(fleet->framer)->count[reason];
}

static void assert_steady(const rig *fleet, size_t from, size_t to,
                          size_t hosts, double mean) {
  for (size_t i = from; i < to; i++) {
    const fst_metric *metric = &fleet->steps[i].metric;
    if (metric->hosts != hosts || !(fabs(metric->mean - mean) <= 1e-9))
      fail_msg("step %zu has %zu hosts and a mean of %g", i, metric->hosts,
               metric->mean);
  }
}

TEST(jitter_across_the_edge_changes_nothing) {
  const double constants[] = {100, 1e9 + 0.1};
  for (size_t c = 0; c < FST_COUNT(constants); c++) {
    rig *fleet = rig_new("", "a/gauge");
    fst_random random = {c};
    for (int step = 0; step < 200; step++)
      for (int host = 0; host < 4; host++) {
        fst_time jitter = (fst_time)fst_random_below(&random, 2001) - 1000;
        put(fleet, HOST(host), "a/gauge", step * STEP + jitter, constants[c]);
        deliver(fleet);
      }
    assert_steady(fleet, 0, 197, 4, constants[c]);
    for (size_t i = 0; i < 197; i++)
      assert_true(fleet->steps[i].metric.deviation == 0);
    assert_int_equal(drops(fleet, FST_DROP_LATE), 0);
    rig_free(fleet);
  }
}

static outcome fold(const char *settings, const char *metric) {
  static const struct {
    const char *host, *series;
    double value;
  } values[] = {{"a", "disk-sda/disk_octets:write", 10},
                {"a", "disk-sda1/disk_octets:write", 10},
                {"a", "disk-sdb/disk_octets:write", 30},
                {"a", "disk-dm-0/disk_octets:write", 40},
                {"b", "disk-nvme0n1/disk_octets:write", 20},
                {"b", "disk-nvme0n1p1/disk_octets:write", 20},
                {"c", "disk-xvda1/disk_octets:write", 60},
                {"a", "interface-eth0/if_octets:rx", 1},
                {"a", "interface-eth1/if_octets:rx", 2},
                {"a", "interface-lo/if_octets:rx", 500},
                {"a", "df-root/percent_bytes-used", 20},
                {"a", "df-var/percent_bytes-used", 90},
                {"a", "amqp-x/queue_length", 4},
                {"a", "amqp-y/queue_length", 7}};
  rig *fleet = rig_new(settings, metric);
  for (int step = 0; step < 5; step++) {
    for (size_t i = 0; i < FST_COUNT(values); i++)
      put(fleet, values[i].host, values[i].series, step * STEP,
          values[i].value);
    for (int core = 0; core < 66; core++)
      put(fleet, core < 2 ? "a" : "b",
          numbered("cpu-#/percent-user", core < 2 ? core : core - 2).text,
          step * STEP, core % 2 ? 60 : 20);
    deliver(fleet);
  }
  outcome second = fleet->steps[1];
  rig_free(fleet);
  return second;
}

TEST(instances_fold_into_comparable_metrics) {
  outcome cpu = fold("", "cpu/percent-user");
  assert_near(cpu.metric.mean, 40, 1e-9);
  assert_near(cpu.metric.deviation, 0, 1e-9);
  outcome disk = fold("", "disk/disk_octets:write");
  assert_int_equal(disk.metric.hosts, 3);
  assert_near(disk.metric.mean, (40 + 20 + 60) / 3.0, 1e-9);
  assert_string_equal(disk.instance, "sdb");
  assert_near(fold("", "interface/if_octets:rx").metric.mean, 3, 0);
  assert_near(fold("", "interface-lo/if_octets:rx").metric.mean, 500, 0);
  assert_near(fold("", "df/percent_bytes-used").metric.mean, 90, 0);
  const char *own = "<Fold \"queue\">\nMatch \"/^amqp/\"\nBy max\n</Fold>";
  assert_near(fold(own, "queue").metric.mean, 7, 0);
  assert_int_equal(fold("Exclude \"/^cpu/\"", "cpu/percent-user").metric.hosts,
                   0);
}

TEST(slow_hosts_and_lost_samples_keep_the_mean) {
  rig *fleet = rig_new("", "a/gauge");
  fst_random random = {7};
  for (int step = 0; step < 400; step++) {
    for (int host = 0; host < 100; host++) {
      bool slow = host % 2;
      fleet->interval = slow ? 6 * STEP : STEP;
      if ((!slow || step % 6 == 0) && fst_random_below(&random, 10) >= 4)
        put(fleet, HOST(host), "a/gauge", step * STEP, slow ? 30 : 10);
    }
    deliver(fleet);
  }
  double sum = 0;
  for (size_t i = 30; i < 390; i++) {
    assert_near(fleet->steps[i].metric.mean, 20, 1.5);
    sum += fleet->steps[i].metric.mean;
  }
  assert_near(sum / 360, 20, 0.2);
  rig_free(fleet);
}

TEST(doubled_and_shuffled_samples_give_the_clean_result) {
  enum { STEPS = 100, HOSTS = 5, COPIES = 2, COUNT = STEPS * HOSTS * COPIES };
  for (uint64_t seed = 0; seed < 20; seed++) {
    rig *fleet = rig_new("", "a/gauge");
    fst_random random = {seed};
    /* Each copy is delayed by under the two intervals of Lateness. */
    int arrival[COUNT];
    for (int i = 0; i < COUNT; i++)
      arrival[i] = i / (HOSTS * COPIES) * 10 + fst_random_below(&random, 19);
    for (int now = 0; now < STEPS * 10 + 20; now++) {
      for (int i = 0; i < COUNT; i++) {
        int step = i / (HOSTS * COPIES);
        if (arrival[i] == now)
          put(fleet, HOST(i % HOSTS), "a/gauge", step * STEP, step + i % HOSTS);
      }
      deliver(fleet);
    }
    for (size_t i = 0; i < STEPS - 3; i++)
      assert_steady(fleet, i, i + 1, HOSTS, i + 2.0);
    assert_true(drops(fleet, FST_DROP_DUPLICATE) >= (STEPS - 3) * HOSTS);
    assert_int_equal(fleet->log.lines, 0);
    rig_free(fleet);
  }
}

TEST(a_clock_that_is_ahead_moves_nothing_and_rejoins) {
  for (int hosts = 2; hosts <= 5; hosts += 3) {
    rig *fleet = rig_new("", "a/gauge");
    for (int step = 0; step < 100; step++) {
      for (int host = 0; host < hosts; host++) {
        bool wrong = host == 0 && step >= 20 && step < 60;
        put(fleet, HOST(host), "a/gauge", step * STEP + (wrong ? FST_HOUR : 0),
            5);
        deliver(fleet);
      }
      assert_in_range(fleet->closed, FST_MAX(step - 3, 0), step);
    }
    assert_steady(fleet, 25, 58, hosts - 1, 5);
    assert_steady(fleet, 62, 97, hosts, 5);
    assert_int_equal(times_logged(&fleet->log, "host0 is "), 1);
    assert_int_equal(fleet->log.lines, 1);
    assert_int_equal(drops(fleet, FST_DROP_AHEAD), 40);
    rig_free(fleet);
  }
}

static void assert_rates(fst_kind kind, const uint64_t readings[5],
                         const double rates[4]) {
  rig *fleet = rig_new("", "a/count");
  for (int step = 0; step < 5; step++)
    put_value(fleet, "a", "a/count", step * STEP,
              (fst_series_type){kind, 0, NAN, true},
              (fst_value){.counter = readings[step]});
  deliver(fleet);
  fst_framer_flush(fleet->framer);
  deliver(fleet);
  assert_int_equal(fleet->steps[0].metric.hosts, 0);
  for (size_t i = 0; i < 4; i++)
    if (isnan(rates[i]))
      assert_int_equal(fleet->steps[i + 1].metric.hosts, 0);
    else
      assert_steady(fleet, i + 1, i + 2, 1, rates[i]);
  rig_free(fleet);
}

TEST(a_reset_counter_gives_one_unknown_rate_and_a_wrap_none) {
  const uint64_t reset[] = {1000000000, 1000000100, 5, 105, 205};
  assert_rates(FST_COUNTER, reset, (double[]){10, NAN, 10, 10});
  assert_rates(FST_DERIVE, reset, (double[]){10, NAN, 10, 10});
  const double steady[] = {10, 10, 10, 10};
  assert_rates(FST_COUNTER,
               (uint64_t[]){UINT32_MAX - 149, UINT32_MAX - 49, 50, 150, 250},
               steady);
  assert_rates(FST_COUNTER,
               (uint64_t[]){UINT64_MAX - 149, UINT64_MAX - 49, 50, 150, 250},
               steady);
  assert_rates(FST_ABSOLUTE, (uint64_t[]){100, 100, 100, 100, 100}, steady);
}

TEST(absurd_values_are_unknown_and_nothing_is_held_for_them) {
  const double absurd[] = {NAN, INFINITY, -INFINITY, 1e308};
  rig *fleet = rig_new("", "a/gauge");
  for (int step = 0; step < 12; step++) {
    put(fleet, "a", "a/gauge", step * STEP, 4);
    put(fleet, "b", "a/gauge", step * STEP,
        step % 2 ? absurd[step / 2 % 4] : 8);
    deliver(fleet);
  }
  for (size_t i = 0; i < 9; i++)
    assert_steady(fleet, i, i + 1, i % 2 ? 1 : 2, i % 2 ? 4 : 6);
  rig_free(fleet);
}

static fst_codec save(rig *fleet) {
  fst_codec saver = fst_codec_saver();
  fst_framer_codec(fleet->framer, &saver);
  assert_int_equal(saver.status, 0);
  return saver;
}

TEST(containers_with_fresh_names_leave_nothing_behind) {
  rig *fleet = rig_new("Forget 100", "a/gauge");
  size_t sizes[2];
  for (int step = 0; step < MOST_STEPS; step++) {
    for (int slot = 0; slot < 10; slot++) {
      int number = 10000 + (step + slot) / 10 * 10 + slot;
      put(fleet, HOST(number), "a/gauge", step * STEP, 1);
      put(fleet, "node", numbered("pod-#/memory", number).text, step * STEP, 1);
    }
    deliver(fleet);
    if (step == 199 || step == 999) {
      fst_codec saved = save(fleet);
      sizes[step == 999] = saved.position;
      free(saved.output);
    }
  }
  assert_int_equal(fleet->steps[990].hosts, fleet->steps[190].hosts);
  assert_int_equal(fleet->steps[990].metrics, fleet->steps[190].metrics);
  assert_true(sizes[1] <= sizes[0] * 1.05);
  rig_free(fleet);
}

TEST(a_backfill_in_which_hosts_come_and_go_drops_nothing) {
  for (int together = 5; together < 200; together += 13) {
    rig *fleet = rig_new("", "a/gauge");
    for (int step = 0; step < 600; step++) {
      for (int slot = 0; slot < 8; slot++)
        put(fleet, HOST((step + slot) / 8 * 8 + slot), "a/gauge", step * STEP,
            1);
      if (step % together == 0 || step == 599)
        deliver(fleet);
    }
    assert_int_equal(drops(fleet, FST_DROP_AHEAD), 0);
    assert_int_equal(drops(fleet, FST_DROP_LATE), 0);
    assert_in_range(fleet->closed, 596, 599);
    rig_free(fleet);
  }
}

TEST(past_a_limit_known_series_go_on) {
  const char *limits[][2] = {{"MaxHosts 3", "MaxHosts"},
                             {"MaxSeries 3", "MaxSeries"},
                             {"MaxMetrics 1", "MaxMetrics"}};
  for (size_t i = 0; i < FST_COUNT(limits); i++) {
    rig *fleet = rig_new(limits[i][0], "a/gauge");
    for (int step = 0; step < 50; step++) {
      for (int host = 0; host < (step < 10 ? 3 : 9); host++)
        put(fleet, HOST(host), host < 3 ? "a/gauge" : "b/gauge", step * STEP,
            2);
      deliver(fleet);
    }
    assert_steady(fleet, 0, 47, 3, 2);
    assert_int_equal(fleet->steps[40].metrics, 1);
    assert_true(drops(fleet, FST_DROP_LIMIT) >= 6 * 37);
    assert_int_equal(times_logged(&fleet->log, limits[i][1]), 1);
    assert_int_equal(fleet->log.lines, 1);
    rig_free(fleet);
  }
}

TEST(a_pattern_that_matches_nothing_is_named_once) {
  rig *fleet = rig_new("Host \"hots1\"", "a/gauge");
  for (int step = 0; step < 50; step++) {
    put(fleet, "host1", "a/gauge", step * STEP, 1);
    put(fleet, "database", "a/gauge", step * STEP, 1);
    deliver(fleet);
  }
  assert_mentions(fleet->log.text,
                  "\"hots1\" matches no host so far; nearest: \"host1\"");
  assert_int_equal(fleet->log.lines, 1);
  rig_free(fleet);
}

static void put_site(rig *fleet, const char *site, int step, double hosts,
                     double mean, double deviation) {
  fst_time end = (step + 1) * STEP;
  put(fleet, site, "fleetstate/fleet_metric-a.gauge:hosts", end, hosts);
  put(fleet, site, "fleetstate/fleet_metric-a.gauge:mean", end, mean);
  put(fleet, site, "fleetstate/fleet_metric-a.gauge:deviation", end, deviation);
  put(fleet, site, "fleetstate/fleet_hosts:reporting", end, hosts);
  put(fleet, site, "fleetstate/fleet_hosts:silent", end, 0);
}

TEST(sites_merge_exactly_and_a_lost_one_stalls_nothing) {
  rig *fleet = rig_new("Merge \"/^fleet-/\"", "a/gauge");
  for (int step = 0; step < 60; step++) {
    put_site(fleet, "fleet-east", step, 2, 2, 1); /* 1 and 3 */
    if (step < 30)
      put_site(fleet, "fleet-west", step, 2, 6, 1); /* 5 and 7 */
    put_site(fleet, "fleet-all", step, 4, 1000, 0);
    deliver(fleet);
  }
  assert_steady(fleet, 0, 30, 4, 4);
  assert_near(fleet->steps[10].metric.deviation, sqrt(5), 1e-12);
  assert_steady(fleet, 33, 57, 2, 2);
  assert_int_equal(fleet->steps[40].silent, 2);
  assert_int_equal(times_logged(&fleet->log, "fleet-west is silent"), 1);
  rig_free(fleet);
}

TEST(the_later_of_two_sites_does_not_set_the_pace) {
  rig *fleet = rig_new("Merge \"/^fleet-/\"", "a/gauge");
  for (int step = 20; step < 80; step++) {
    put(fleet, "centre", "load/gauge", (step + 2) * STEP, 1);
    put_site(fleet, "fleet-east", step, 2, 2, 1);
    put_site(fleet, "fleet-west", step - 20, 3, 6, 1);
    deliver(fleet);
  }
  assert_steady(fleet, 30, 77, 2, 2);
  assert_int_equal(times_logged(&fleet->log, "fleet-west sends values"), 1);
  assert_int_equal(times_logged(&fleet->log, "fleet-east"), 0);
  rig_free(fleet);
}

TEST(a_merge_pattern_that_finds_only_the_centre_is_named) {
  rig *fleet = rig_new("Merge \"/^fleet-/\"", "a/gauge");
  for (int step = 0; step < 20; step++) {
    put(fleet, "centre", "load/gauge", (step + 5) * STEP, 1);
    put_site(fleet, "fleet-all", step, 0, NAN, NAN);
    deliver(fleet);
  }
  assert_int_equal(times_logged(&fleet->log, "matches no host"), 1);
  rig_free(fleet);
}

static void put_counters(rig *fleet, int from, int to) {
  for (int tick = from; tick < to; tick++) {
    fleet->interval = STEP / 2;
    put_value(fleet, HOST(tick % 3), "a/count", tick / 3 * STEP / 2 + 700,
              (fst_series_type){FST_DERIVE, 0, NAN, true},
              (fst_value){.derive = (int64_t)tick * tick});
    deliver(fleet);
  }
}

TEST(a_restart_in_mid_step_changes_no_frame) {
  rig *whole = rig_new("", "a/count");
  put_counters(whole, 0, 200);
  for (int cut = 60; cut < 67; cut++) {
    rig *fleet = rig_new("", "a/count");
    put_counters(fleet, 0, cut);
    fst_codec saved = save(fleet);
    fst_framer_free(fleet->framer);
    fleet->framer = fst_framer_new(fleet->config->fleets, (fst_logger){0});
    fst_codec loader = fst_codec_loader(saved.output, saved.position);
    fst_framer_codec(fleet->framer, &loader);
    free(saved.output);
    assert_int_equal(loader.status, 0);
    put_counters(fleet, cut, 200);
    for (size_t i = 1; i < 30; i++)
      assert_steady(fleet, i, i + 1, 3, whole->steps[i].metric.mean);
    rig_free(fleet);
  }
  rig_free(whole);
}

TEST(names_that_look_alike_are_named_once) {
  rig *fleet = rig_new("", "a/gauge");
  fst_framer_tick(fleet->framer, START + FST_DAY, FST_HOUR);
  for (int step = 0; step < 100; step++) {
    put(fleet, "web1", "disk use", step * STEP, 1);
    put(fleet, "Web1", step < 20 ? "disk use" : "disk\xc2\xa0use", step * STEP,
        1);
    deliver(fleet);
  }
  assert_mentions(fleet->log.text, "\"web1\" and \"Web1\" differ only in case");
  assert_mentions(fleet->log.text, "count as two metrics");
  assert_int_equal(fleet->log.lines, 2);
  rig_free(fleet);
}

TEST(a_gauge_outside_its_bounds_is_unknown) {
  const double values[] = {50, 101, 100, -1, 0};
  rig *fleet = rig_new("", "a/percent");
  for (int step = 0; step < 9; step++)
    put_value(fleet, "a", "a/percent", step * STEP,
              (fst_series_type){FST_GAUGE, 0, 100, true},
              (fst_value){.gauge = values[step % 5]});
  deliver(fleet);
  for (size_t i = 0; i < 5; i++)
    assert_int_equal(fleet->steps[i].metric.hosts, i % 2 == 0);
  rig_free(fleet);
}

TEST(rows_of_one_time_all_count_if_any_differ) {
  const double rows[][4] = {
      {7, 7, 7, NAN}, {NAN, 50, 50, 800}, {20, 20, 20, 20}};
  rig *fleet = rig_new("", "a/gauge");
  for (int step = 0; step < 3; step++)
    for (int row = 0; row < 4; row++)
      put(fleet, "a", "a/gauge", step * STEP, rows[step][row]);
  put(fleet, "a", "a/gauge", 2 * STEP + 1, 70);
  deliver(fleet);
  fst_framer_flush(fleet->framer);
  deliver(fleet);
  assert_steady(fleet, 0, 1, 1, 7);
  assert_steady(fleet, 1, 2, 1, 300);
  assert_steady(fleet, 2, 3, 1, 30);
  assert_int_equal(drops(fleet, FST_DROP_DUPLICATE), 3);
  rig_free(fleet);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(jitter_across_the_edge_changes_nothing),
      cmocka_unit_test(instances_fold_into_comparable_metrics),
      cmocka_unit_test(slow_hosts_and_lost_samples_keep_the_mean),
      cmocka_unit_test(doubled_and_shuffled_samples_give_the_clean_result),
      cmocka_unit_test(a_clock_that_is_ahead_moves_nothing_and_rejoins),
      cmocka_unit_test(a_reset_counter_gives_one_unknown_rate_and_a_wrap_none),
      cmocka_unit_test(absurd_values_are_unknown_and_nothing_is_held_for_them),
      cmocka_unit_test(containers_with_fresh_names_leave_nothing_behind),
      cmocka_unit_test(a_backfill_in_which_hosts_come_and_go_drops_nothing),
      cmocka_unit_test(past_a_limit_known_series_go_on),
      cmocka_unit_test(a_pattern_that_matches_nothing_is_named_once),
      cmocka_unit_test(sites_merge_exactly_and_a_lost_one_stalls_nothing),
      cmocka_unit_test(the_later_of_two_sites_does_not_set_the_pace),
      cmocka_unit_test(a_merge_pattern_that_finds_only_the_centre_is_named),
      cmocka_unit_test(names_that_look_alike_are_named_once),
      cmocka_unit_test(a_gauge_outside_its_bounds_is_unknown),
      cmocka_unit_test(rows_of_one_time_all_count_if_any_differ),
      cmocka_unit_test(a_restart_in_mid_step_changes_no_frame)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
