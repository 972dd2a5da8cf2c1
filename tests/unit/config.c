/* Settings, and the small parsers behind them. */
#include "tests/unit/rig.h"

#include "core/base/array.h"
#include "core/base/identifier.h"
#include "core/base/random.h"
#include "core/base/timestamp.h"
#include "core/codec/json.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#define SLO "<SLO \"a\">\nMetric \"m\"\n"

TEST(defaults_follow_the_step) {
  fst_config *config = config_of(SLO "Max 1e6\n</SLO>", 7 * FST_SECOND);
  const fst_fleet_config *fleet = config->fleets;
  assert_string_equal(fleet->name, "all");
  assert_int_equal(fleet->slos[0].horizon, 42 * FST_SECOND);
  assert_int_equal(fleet->states.step, 301 * FST_SECOND);
  assert_near(fleet->slos[0].max, 1e6, 0);
  fst_config_free(config);
}

TEST(the_daemons_file_is_read_as_collectd_reads_it) {
  fst_config *config =
      config_of("\xef\xbb\xbfLoadPlugin cpu\r\n"
                "<Plugin cpu>\r\n  Anything 1\r\n</Plugin>\r\n"
                "<plugin fleetstate> # ours\r\n"
                "  <Fleet \"one\">\r\n    HOST \"a#b\" \\\r\n \"/c\\\\.d/\"\r\n"
                "  </Fleet>\r\n</plugin>\r\n"
                "<Plugin \"fleetstate\">\n<Fleet two>\nStep \"1m30s\"\n"
                "</Fleet>\n</Plugin>",
                FST_SECOND);
  assert_int_equal(config->fleet_count, 2);
  assert_true(fst_patterns_match(&config->fleets[0].hosts, "a#b"));
  assert_true(fst_patterns_match(&config->fleets[0].hosts, "c.d"));
  assert_false(fst_patterns_match(&config->fleets[0].hosts, "cxd"));
  assert_int_equal(config->fleets[1].step, 90 * FST_SECOND);
  fst_config_free(config);
}

TEST(a_mistake_is_named_with_its_line_and_its_fix) {
  static const char *const cases[][3] = {
      {"\nStepp 10", "line 2", "did you mean Step?"},
      {"Max 1", "line 1", "belongs in a <SLO> block"},
      {"Step \"soon\"", "Step", "soon"},
      {"Step 0", "Step", "0.01"},
      {"Host \"/(/\"", "Host", "("},
      {SLO "</SLO>", "line 1", "one of Max, Min and Percentile"},
      {SLO "Max 1\nMin 0\n</SLO>", "line 1", "one of Max, Min and Percentile"},
      {SLO "Max 1\nScope \"world\"\n</SLO>", "line 4", "host"},
      {SLO "Max 1\nHorizon \"9w\"\n</SLO>", "Horizon", "lengthen Step"},
      {SLO "Max 1\n</SLO>\n" SLO "Max 2\n</SLO>", "line 5", "its own name"},
      {SLO "Max 1\n", "line 1", "SLO"},
      {"<Fleet \"a/b\">\n</Fleet>", "line 1", "without slashes"},
      {"Step 1\n<Fleet a>\n</Fleet>", "line 2", "into a <Fleet> block"},
      {"<Fold \"q\">\n</Fold>", "line 1", "needs a Match"},
      {"Maintenance \"Sunday night\"", "Maintenance", "02:00"},
      {"# old Mac\rStep 1\r", "bare CR", "LF"},
      {"Host \"/((a{255}){255}){255}/\"", "Host", "large"},
      {"<SLO a>\nBad b\nTotal t\nMax 5\n</SLO>", "line 1", "1% is 0.01"},
      {"<SLO a>\nBad b\nTotal t\nTarget 0.999\n</SLO>", "line 1", "99.9"},
      {"<SLO a>\nBad \"/b(.)/\"\nTotal \"t$1\"\nTarget 99\n</SLO>", "line 1",
       "name needs $1"},
      {"DataDir \"open", "line 1", "quote"}};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    fst_config *config = fst_config_new();
    fst_error error = {""};
    int status = fst_config_parse(config, cases[i][0], &error);
    if (status == 0)
      status = fst_config_resolve(config, FST_SECOND, &error);
    fst_config_free(config);
    assert_int_equal(status, -EINVAL);
    assert_mentions(error.message, cases[i][1]);
    assert_mentions(error.message, cases[i][2]);
  }
}

TEST(maintenance_windows_cover_their_times) {
  static const struct {
    const char *window, *time;
    bool covered;
  } cases[] = {
      {"Sun 02:00-04:00 UTC", "2026-03-01 02:00", true},
      {"Sun 02:00-04:00 UTC", "2026-03-01 04:00", false},
      {"Sun 02:00-04:00 UTC", "2026-03-02 03:00", false},
      {"Mon-Fri 23:30-00:30 UTC", "2026-03-07 00:10", true},
      {"Mon-Fri 23:30-00:30 UTC", "2026-03-02 00:10", false},
      {"03:00-03:15", "2026-01-15 02:05", true}, /* in winter */
      {"03:00-03:15", "2026-07-15 01:05", true}, /* and in summer */
      {"03:00-03:15", "2026-07-15 02:05", false},
      {"2026-05-01 22:00 to 2026-05-02 06:00 UTC", "2026-05-02 05:59", true},
      {"2026-05-01 22:00 to 2026-05-02 06:00 UTC", "2026-05-08 23:00", false}};
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  tzset();
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    fst_windows windows = {0};
    fst_time time;
    assert_int_equal(
        fst_windows_add(&windows, cases[i].window, &(fst_error){""}), 0);
    assert_true(fst_time_parse(cases[i].time, &time));
    if (fst_windows_cover(&windows, time) != cases[i].covered)
      fail_msg("%s at %s", cases[i].window, cases[i].time);
    fst_windows_release(&windows);
  }
}

TEST(identifiers_are_valid_and_distinct) {
  char long_a[300] = "", long_b[300] = "";
  memset(long_a, 'x', 298);
  memset(long_b, 'x', 299);
  const char *names[] = {
      "disk r/s", "disk r_s", "disk r.s", "disk r:s", "<b>",  "=1+1", "a\"b",
      "größe",    "a/b:c",    "a/b.c",    "a.b/c",    long_a, long_b};
  char encoded[FST_COUNT(names)][FST_IDENTIFIER_SIZE];
  for (size_t i = 0; i < FST_COUNT(names); i++) {
    fst_identifier_encode(names[i], encoded[i]);
    assert_null(strpbrk(encoded[i], "/:\""));
    for (size_t j = 0; j < i; j++)
      assert_string_not_equal(encoded[i], encoded[j]);
  }
  assert_string_equal(encoded[8], "a.b.c");
  char decoded[FST_IDENTIFIER_SIZE];
  assert_true(fst_identifier_decode("load.load.shortterm", decoded));
  assert_string_equal(decoded, "load/load:shortterm");
}

TEST(json_numbers_are_written_as_printf_writes_them) {
  fst_random random = {1};
  for (int i = 0; i < 20000; i++) {
    int digits = 1 + i % 17;
    double value = fst_random_normal(&random) * pow(10, i % 23 - 7);
    value = i % 5 ? value : round(value) + 0.0;
    char expected[40];
    snprintf(expected, sizeof expected, "%.*g", digits, value);
    fst_json *json = fst_json_new(false);
    require(json);
    fst_json_rounded(json, NULL, value, digits);
    assert_string_equal(fst_json_finish(json), expected);
    fst_json_free(json);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(defaults_follow_the_step),
      cmocka_unit_test(the_daemons_file_is_read_as_collectd_reads_it),
      cmocka_unit_test(a_mistake_is_named_with_its_line_and_its_fix),
      cmocka_unit_test(maintenance_windows_cover_their_times),
      cmocka_unit_test(json_numbers_are_written_as_printf_writes_them),
      cmocka_unit_test(identifiers_are_valid_and_distinct)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
