#include "tests/unit/findings_rig.h"

#include "core/engine/finding_notices.h"

#define SIX_HOSTS                                                              \
  { "web1", "web2", "web3", "web4", "web5", "web6" }
#define WORK                                                                   \
  { "cpu/percent-user", "disk/disk_octets:write", "load/load:shortterm" }

static const fst_finding *finding_at(const rig *fleet, size_t index) {
  fst_finding_list all = fst_findings_all(fleet->findings);
  require(index < all.count);
  return all.items[index];
}

static const fst_finding *only_finding(const rig *fleet,
                                       fst_finding_type kind) {
  assert_int_equal(fleet->opened, 1);
  assert_int_equal(finding_at(fleet, 0)->kind, kind);
  return finding_at(fleet, 0);
}

static double day_of(fst_time time) {
  return (double)(time - MONDAY) / FST_DAY;
}

static bool within(double day, double start, double minutes) {
  return day >= start - 1e-6 && day < start + minutes / 1440 - 1e-6;
}

static double work(size_t metric, double day) {
  static const double levels[] = {10, 2e6, 1};
  return levels[metric] * (1 + 0.3 * sin(2 * M_PI * day));
}

/* A job each night, which starts up to 20 minutes late; and once at noon. */
static double nightly(size_t host, size_t metric, double day) {
  double start = floor(day) + 0.075 + fmod(floor(day), 3) * 10 / 1440;
  bool busy = within(day, start, 40) || (host == 1 && within(day, 4.5, 15));
  return work(metric, day) * (busy ? 6 : 1);
}

TEST(a_nightly_job_is_unusual_only_at_another_hour) {
  rig fleet = {.hosts = {"db1", "db2"},
               .metrics = WORK,
               .value = nightly,
               .noise = 0.05};
  run_until(&fleet, 6);
  const fst_finding *found = only_finding(&fleet, FST_FINDING_UNUSUAL);
  assert_string_equal(found->host, "db2");
  assert_near(day_of(found->since), 4.5, 1e-6);
  assert_int_equal(found->from, found->since + STEP);
  assert_in_range(found->until - found->since, 3 * STEP, 4 * STEP);
  assert_int_equal(fleet.closed, 1);
  assert_mentions(found->text,
                  "x what is usual at that hour; 3 metrics in all");
  stop(&fleet);
}

/* Small on most nights, and the fifth run is the largest by far. On the sixth
 * night, web1 runs it for the first time. */
static double uneven(size_t host, size_t metric, double day) {
  static const double sizes[] = {3, 2, 3, 2, 40, 3};
  bool runs = within(fmod(day, 1), 0.25, 10) && (host || day > 5);
  return work(metric, day) * (runs ? sizes[(int)day] * (host ? 1 : 10) : 1);
}

TEST(a_job_is_known_by_its_time_and_its_peers_whatever_its_size) {
  rig fleet = {
      .hosts = SIX_HOSTS, .metrics = WORK, .value = uneven, .noise = 0.05};
  run_until(&fleet, 3);
  restart(&fleet);
  run_until(&fleet, 6);
  assert_int_equal(fleet.opened, 0);
  stop(&fleet);
}

static double stalled(size_t host, size_t metric, double day) {
  return host == 1 && within(day, 4.25, 20)
             ? 0
             : work(metric, 0) * (within(fmod(day, 1), 0.25, 10) ? 1.3 : 1);
}

TEST(a_stall_at_the_time_of_a_job_is_still_unusual) {
  rig fleet = {
      .hosts = SIX_HOSTS, .metrics = WORK, .value = stalled, .noise = 0.01};
  run_until(&fleet, 5);
  assert_string_equal(only_finding(&fleet, FST_FINDING_UNUSUAL)->host, "web2");
  stop(&fleet);
}

static double weekly(size_t host, size_t metric, double day) {
  (void)host;
  return work(metric, day) * (within(fmod(day, 7), 3.25, 60) ? 6 : 1);
}

TEST(a_weekly_job_is_unusual_once) {
  rig fleet = {
      .hosts = {"db1"}, .metrics = WORK, .value = weekly, .noise = 0.05};
  run_until(&fleet, 25);
  assert_near(day_of(only_finding(&fleet, FST_FINDING_UNUSUAL)->since), 3.25,
              1e-6);
  stop(&fleet);
}

TEST(maintenance_raises_nothing) {
  rig fleet = {
      .hosts = {"db1"}, .metrics = WORK, .value = weekly, .noise = 0.05};
  run_until(&fleet, 3.2);
  fleet.maintenance = true;
  run_until(&fleet, 3.4);
  fleet.maintenance = false;
  run_until(&fleet, 4);
  assert_int_equal(fleet.opened, 0);
  stop(&fleet);
}

static double rising(size_t host, size_t metric, double day) {
  (void)metric;
  double shapes[] = {1 - 0.6 * exp(-day / 0.7),  /* a cache */
                     1 + 0.12 * day * (day < 6), /* a leak, and a restart */
                     1 + fmod(day, 1),           /* a rotated log */
                     day < 2.5 ? 1 : 1.5,        /* a new release */
                     1 + 0.3 * sin(2 * M_PI * day)};
  return 1e9 * shapes[host];
}

TEST(of_the_levels_that_rise_only_a_leak_is_growing) {
  rig fleet = {.hosts = {"cache", "leak", "log", "step", "wave"},
               .metrics = {"processes-app/ps_rss"},
               .value = rising,
               .noise = 0.03,
               .settings = "Role \"/(.*)/\""};
  run_until(&fleet, 8);
  fst_finding_list all = fst_findings_all(fleet.findings);
  size_t growing = 0;
  for (size_t i = 0; i < all.count; i++) {
    const fst_finding *found = all.items[i];
    if (found->kind != FST_FINDING_GROWING)
      continue;
    growing++;
    assert_string_equal(found->host, "leak");
    assert_true(day_of(found->from) <= 3);
    assert_near(day_of(found->to), 6.25, 0.25);
    assert_mentions(found->text, "has grown for");
  }
  assert_int_equal(growing, 1);
  stop(&fleet);
}

static double warming(size_t host, size_t metric, double day) {
  (void)metric;
  return 8e9 * (1 - 0.6 * exp(-day / (host ? 0.4 : 3)));
}

TEST(caches_that_warm_up_at_different_paces_are_not_growing) {
  rig fleet = {.hosts = {"cache1", "cache2", "cache3", "cache4"},
               .metrics = {"memory/memory-used"},
               .value = warming};
  run_until(&fleet, 8);
  assert_int_equal(fleet.opened, 0);
  stop(&fleet);
}

static double counting(size_t host, size_t metric, double day) {
  (void)metric;
  return 1000 + (host ? 86400 : 50000) * day;
}

TEST(an_uptime_under_any_name_is_not_growing) {
  rig fleet = {
      .hosts = {"queue", "timer"}, .metrics = {"app"}, .value = counting};
  run_until(&fleet, 4);
  assert_string_equal(only_finding(&fleet, FST_FINDING_GROWING)->host, "queue");
  stop(&fleet);
}

/* Each metric is a + b * the share that is used. */
typedef struct {
  const char *metrics[4];
  double a[4], b[4];
  const char *words;
} form;

static const form *tried;

static double filling(size_t host, size_t metric, double day) {
  double share = host || day > 3.5 ? 0.4 : 0.4 + 0.12 * day;
  return tried->a[metric] + tried->b[metric] * share;
}

TEST(each_stock_resource_is_known_in_each_form) {
  static const form forms[] = {
      {{"df-root/df_complex-free", "df-root/df_complex-used"},
       {1e9, 0},
       {-1e9, 1e9},
       "/ is full"},
      {{"df-var-log/percent_bytes-used"}, {0}, {100}, "/var/log is full"},
      {{"df-srv/df_complex-free", "df-srv/df_complex-used",
        "df-srv/percent_bytes-free", "df-srv/percent_bytes-used"},
       {1e9, 0, 95, 0},
       {-1e9, 1e9, -95, 95},
       "/srv is full"},
      {{"df-srv/df_inodes-free", "df-srv/df_inodes-used"},
       {1e6, 0},
       {-1e6, 1e6},
       "the inode table of /srv is"},
      {{"memory/memory-cached", "memory/memory-free", "memory/memory-used"},
       {7e9, 1e9, 0},
       {-7e9, -1e9, 8e9},
       "memory is"},
      {{"memory/memory-available", "memory/memory-free", "memory/memory-used"},
       {8e9, 1e9, 0},
       {-8e9, 0, 8e9},
       "memory is"},
      {{"swap/percent-used"}, {0}, {100}, "swap is"},
      {{"conntrack/conntrack", "conntrack/conntrack-max"},
       {0, 65536},
       {65536, 0},
       "conntrack table is"},
      {{"fhcount/file_handles-max", "fhcount/file_handles-used"},
       {1e5, 0},
       {0, 1e5},
       "file handles is"},
      {{"part_max_used"}, {0}, {100}, "disk space is"},
      {{"disk_free", "disk_total", "part_max_used"},
       {900, 1000, 0},
       {-10, 0, 100},
       "disk space is"},
      {{"node_filesystem_avail_bytes[/srv/my-app]",
        "node_filesystem_size_bytes[/srv/my-app]"},
       {1e9, 1e9},
       {-1e9, 0},
       "/srv/my-app is"},
      {{"mem_cached", "mem_free", "mem_total"},
       {7e6, 1e6, 8e6},
       {-7e6, -1e6, 0},
       "memory is"},
      {{"node_filesystem_avail_bytes", "node_filesystem_size_bytes"},
       {1e9, 1e9},
       {-1e9, 0},
       "disk space is"},
      {{"queue"}, {0}, {5000}, "of 5000"}};
  for (tried = forms; tried < forms + FST_COUNT(forms); tried++) {
    rig fleet = {.hosts = {"db1", "db2"},
                 .value = filling,
                 .settings =
                     "<Findings>\nCapacity \"queue\" 5000\n</Findings>"};
    memcpy((void *)fleet.metrics, (const void *)tried->metrics,
           sizeof tried->metrics);
    run_until(&fleet, 3.5);
    assert_int_equal(
        fst_findings_open_count(fleet.findings, FST_FINDING_FILLING), 1);
    assert_int_equal(fleet.opened - fleet.closed, 1);
    const fst_finding *found = finding_at(&fleet, fleet.opened - 1);
    assert_string_equal(found->host, "db1");
    assert_mentions(found->text, tried->words);
    assert_near((double)found->eta / FST_DAY, 1.4, 0.2);
    run_until(&fleet, 3.7);
    assert_int_equal(fleet.opened, fleet.closed);
    stop(&fleet);
  }
}

/* db1 tells what is available, and db2 only what is free. */
static double two_versions(size_t host, size_t metric, double day) {
  double used = 8e9 * (0.4 + 0.12 * day);
  return metric == 2 ? used : metric == host ? 8e9 - used : NAN;
}

TEST(hosts_of_one_fleet_may_tell_of_memory_in_different_ways) {
  rig fleet = {.hosts = {"db1", "db2"},
               .metrics = {"memory/memory-available", "memory/memory-free",
                           "memory/memory-used"},
               .value = two_versions};
  run_until(&fleet, 3.5);
  assert_int_equal(fst_findings_open_count(fleet.findings, FST_FINDING_FILLING),
                   2);
  /* Losing the host resolves nothing. */
  fleet.hosts[1] = NULL;
  fleet.layout++;
  fleet.absences =
      &(fst_absence){.name = "db2", .heard = fleet.now, .lost = true};
  fleet.absence_count = 1;
  run_until(&fleet, 4);
  assert_int_equal(fst_findings_open_count(fleet.findings, FST_FINDING_FILLING),
                   2);
  stop(&fleet);
}

static double rotated(size_t host, size_t metric, double day) {
  (void)metric;
  return 30 + 35 * fmod(day + (double)host / 6, 1);
}

TEST(a_rotated_log_is_not_filling_even_on_the_first_day) {
  rig fleet = {.hosts = SIX_HOSTS,
               .metrics = {"df-var-log/percent_bytes-used"},
               .value = rotated};
  run_until(&fleet, 6);
  assert_int_equal(fleet.opened, 0);
  stop(&fleet);
}

/* web3 runs hot, by more and less; web5 has a long job of its own each night.
 */
static double hot(size_t host, size_t metric, double day) {
  double factor = host == 2 && day >= 2 && day < 6
                      ? 1.65 + 0.3 * cos(9 * (day - 2))
                  : host == 4 && fmod(day, 1) < 0.125 ? 3
                                                      : 1;
  return 3 * work(metric, day) * factor * (0.95 + 0.02 * (double)host);
}

TEST(an_odd_host_is_one_finding_for_as_long_as_it_lasts) {
  rig fleet = {
      .hosts = SIX_HOSTS, .metrics = WORK, .value = hot, .noise = 0.08};
  run_until(&fleet, 8);
  size_t odd = 0;
  for (size_t i = 0; i < fleet.opened; i++) {
    const fst_finding *found = finding_at(&fleet, i);
    assert_string_equal(found->host, "web3");
    if (found->kind != FST_FINDING_ODD)
      continue;
    odd++;
    assert_string_equal(found->metric, "cpu/percent-user");
    assert_mentions(found->text,
                    "x that of the other web hosts, since Wednesday 0");
    assert_near(day_of(found->until), 6, 0.3);
  }
  assert_int_equal(odd, 1);
  assert_int_equal(fleet.opened, fleet.closed);
  stop(&fleet);
}

static double slow_drive(size_t host, size_t metric, double day) {
  (void)metric;
  return !within(fmod(day, 1), 13 / 24.0, 180) ? NAN : host == 3 ? 160 : 80;
}

TEST(three_hours_a_day_are_enough_to_find_a_slow_drive) {
  rig fleet = {.hosts = SIX_HOSTS,
               .metrics = {"latency"},
               .value = slow_drive,
               .noise = 0.1};
  run_until(&fleet, 6);
  assert_string_equal(only_finding(&fleet, FST_FINDING_ODD)->host, "web4");
  assert_int_equal(fleet.closed, 0);
  stop(&fleet);
}

static char told[2000];
static const char *muted;

static int note(void *context, const fst_notice *notice) {
  (void)context;
  fst_text_append(told, sizeof told, "%s %d %s\n",
                  notice->host ? notice->host : "fleet", notice->condition,
                  notice->message);
  return 0;
}

static bool is_muted(void *context, const char *host) {
  (void)context;
  return muted && strcmp(host, muted) == 0;
}

static void announce(rig *fleet) {
  fst_finding_audience audience = {fleet->config->fleets, fleet->now, note,
                                   is_muted, NULL};
  require(fst_announce_findings(fleet->findings, &audience) == 0);
}

static void expect_told(const char *wanted) {
  assert_string_equal(told, wanted);
  *told = '\0';
}

TEST(a_silent_host_is_told_of_once_when_it_may_be_and_closed_regardless) {
  fst_absence absences[] = {
      {.name = "db4", .heard = MONDAY + FST_HOUR, .lost = true},
      {.name = "scaled-in", .heard = MONDAY}};
  rig fleet = {.hosts = {"db1"},
               .metrics = WORK,
               .value = weekly,
               .after_step = announce,
               .absences = absences,
               .absence_count = 2,
               .settings = "<Findings>\nNotify \"silent\"\n</Findings>"};
  muted = "db4";
  run_until(&fleet, 0.5);
  expect_told("");
  muted = NULL;
  run_until(&fleet, 0.6);
  expect_told("db4 2 db4: silent since 01:00 UTC\n");
  restart(&fleet);
  run_until(&fleet, 3.5);
  expect_told("");
  fleet.settings = "<Findings>\nEnable false\n</Findings>";
  restart(&fleet);
  run_until(&fleet, 3.6);
  expect_told("db4 0 db4: no longer silent\n");
  stop(&fleet);
}

TEST(the_same_on_many_hosts_is_one_group_and_one_notice) {
  rig fleet = {.hosts = SIX_HOSTS,
               .metrics = WORK,
               .value = weekly,
               .after_step = announce,
               .settings = "<Findings>\nNotify \"unusual\"\n</Findings>"};
  run_until(&fleet, 3.27);
  assert_int_equal(fleet.opened, 6);
  assert_int_equal(finding_at(&fleet, 5)->group, finding_at(&fleet, 0)->id);
  assert_mentions(told, "fleet 1 web1 and 5 more hosts: cpu 6");
  assert_ptr_equal(strchr(told, '\n') + 1, strchr(told, '\0'));
  *told = '\0';
  run_until(&fleet, 4);
  assert_mentions(told, "fleet 0 web1 and the other hosts: no longer unusual");
  assert_ptr_equal(strchr(told, '\n') + 1, strchr(told, '\0'));
  *told = '\0';
  stop(&fleet);
}

/* Something of each kind but silent. */
static double troubled(size_t host, size_t metric, double day) {
  if (metric == 1)
    return host == 0 ? 30 + 15 * day : 40;
  if (metric == 3)
    return 1e9 * (host == 5 ? 1 + 0.2 * day : 1);
  return hot(host, metric, day) * (host == 1 && within(day, 3.5, 15) ? 9 : 1);
}

#define TROUBLED                                                               \
  ((rig){.hosts = SIX_HOSTS,                                                   \
         .metrics = {"cpu/percent-user", "df-root/percent_bytes-used",         \
                     "load/load:shortterm", "processes-app/ps_rss"},           \
         .value = troubled,                                                    \
         .noise = 0.002})

TEST(restarts_change_nothing) {
  rig steady = TROUBLED, restarted = TROUBLED;
  run_until(&steady, 4);
  for (size_t i = 1; i <= 11; i++) {
    run_until(&restarted, 4.0 * (double)i / 11);
    restart(&restarted);
  }
  unsigned kinds = 0;
  for (size_t i = 0; i < steady.opened; i++)
    kinds |= 1U << finding_at(&steady, i)->kind;
  assert_int_equal(kinds, 31 - (1 << FST_FINDING_SILENT));
  fst_codec a = saved(&steady), b = saved(&restarted);
  assert_int_equal(a.position, b.position);
  assert_memory_equal(a.output, b.output, a.position);
  free(a.output);
  free(b.output);
  stop(&steady);
  stop(&restarted);
}

TEST(damaged_state_is_refused_or_harmless) {
  rig fleet = TROUBLED;
  run_until(&fleet, 3.6);
  fst_codec good = saved(&fleet);
  fst_random random = {1};
  size_t refused = 0;
  for (size_t i = 0; i < 300; i++) {
    uint8_t *byte = &good.output[fst_random_below(&random, good.position)];
    uint8_t mask = 1 + fst_random_below(&random, 255);
    *byte ^= mask;
    rig damaged = TROUBLED;
    damaged.now = fleet.now;
    start(&damaged);
    fst_codec loader = fst_codec_loader(good.output, good.position);
    code_rig(&damaged, &loader);
    if (loader.status)
      refused++;
    else
      run_until(&damaged, 3.76);
    stop(&damaged);
    *byte ^= mask;
  }
  assert_true(refused > 0);
  free(good.output);
  stop(&fleet);
}

TEST(a_warm_start_opens_what_history_shows_at_once) {
  rig history = TROUBLED, live = TROUBLED;
  run_until(&history, 3.9);
  live.now = history.now;
  start(&live);
  step(&live);
  fst_findings_adopt(live.findings, history.findings);
  stop(&history);
  step(&live);
  assert_int_equal(live.opened, 3);
  run_until(&live, 4.5);
  assert_int_equal(live.opened, 3);
  assert_int_equal(live.closed, 0);
  fst_findings_relearn(live.findings);
  step(&live);
  assert_int_equal(fst_findings_watched(live.findings), STEP);
  stop(&live);
}

TEST(hosts_and_metrics_that_come_and_go_do_not_add_up) {
  char host[20], metric[20];
  rig fleet = {.hosts = {"db1", host}, .metrics = {metric}, .value = counting};
  size_t sizes[2];
  start(&fleet);
  for (size_t hour = 0; hour < 240; hour++) {
    snprintf(host, sizeof host, "pod%04zu", hour);
    snprintf(metric, sizeof metric, "job%04zu", hour);
    fleet.layout++;
    run_until(&fleet, (double)(hour + 1) / 24);
    if (hour % 120 == 119) {
      fst_codec saver = saved(&fleet);
      sizes[hour / 120] = saver.position;
      free(saver.output);
    }
  }
  assert_true(sizes[1] <= sizes[0] + sizes[0] / 50);
  stop(&fleet);
}

TEST(a_flood_of_new_names_does_not_add_up_within_hours) {
  char names[MOST_METRICS][20];
  rig fleet = {.hosts = {"db1"}, .value = counting};
  start(&fleet);
  for (size_t i = 0; i < 500; i++) {
    for (size_t j = 0; j < MOST_METRICS; j++) {
      snprintf(names[j], sizeof names[j], "job%04zu-%zu", i, j);
      fleet.metrics[j] = names[j];
    }
    fleet.layout++;
    step(&fleet);
  }
  fst_codec saver = saved(&fleet);
  assert_true(saver.position < (size_t)1100 * 150);
  free(saver.output);
  stop(&fleet);
}

TEST(open_and_closed_findings_are_bounded) {
  enum { LOST = 3000 };
  static char names[LOST][12];
  static fst_absence absences[LOST];
  for (size_t i = 0; i < LOST; i++) {
    snprintf(names[i], sizeof names[i], "n%04zu", i);
    absences[i] =
        (fst_absence){.name = names[i], .heard = MONDAY, .lost = true};
  }
  rig fleet = {.hosts = {"db1"},
               .metrics = WORK,
               .value = weekly,
               .absences = absences,
               .absence_count = LOST};
  run_until(&fleet, 0.01);
  assert_int_equal(fleet.opened, 2000);
  fleet.absence_count = 0;
  run_until(&fleet, 0.05);
  assert_int_equal(fleet.closed, 2000);
  assert_int_equal(fst_findings_all(fleet.findings).count, 200);
  stop(&fleet);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_nightly_job_is_unusual_only_at_another_hour),
      cmocka_unit_test(
          a_job_is_known_by_its_time_and_its_peers_whatever_its_size),
      cmocka_unit_test(a_stall_at_the_time_of_a_job_is_still_unusual),
      cmocka_unit_test(caches_that_warm_up_at_different_paces_are_not_growing),
      cmocka_unit_test(a_weekly_job_is_unusual_once),
      cmocka_unit_test(maintenance_raises_nothing),
      cmocka_unit_test(of_the_levels_that_rise_only_a_leak_is_growing),
      cmocka_unit_test(an_uptime_under_any_name_is_not_growing),
      cmocka_unit_test(each_stock_resource_is_known_in_each_form),
      cmocka_unit_test(hosts_of_one_fleet_may_tell_of_memory_in_different_ways),
      cmocka_unit_test(three_hours_a_day_are_enough_to_find_a_slow_drive),
      cmocka_unit_test(a_rotated_log_is_not_filling_even_on_the_first_day),
      cmocka_unit_test(an_odd_host_is_one_finding_for_as_long_as_it_lasts),
      cmocka_unit_test(
          a_silent_host_is_told_of_once_when_it_may_be_and_closed_regardless),
      cmocka_unit_test(the_same_on_many_hosts_is_one_group_and_one_notice),
      cmocka_unit_test(restarts_change_nothing),
      cmocka_unit_test(damaged_state_is_refused_or_harmless),
      cmocka_unit_test(a_warm_start_opens_what_history_shows_at_once),
      cmocka_unit_test(hosts_and_metrics_that_come_and_go_do_not_add_up),
      cmocka_unit_test(a_flood_of_new_names_does_not_add_up_within_hours),
      cmocka_unit_test(open_and_closed_findings_are_bounded)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
