#include "core/base/timestamp.h"
#include "core/base/array.h"
#include "core/base/random.h"
#include "tests/unit/check.h"

#include <time.h>

/* 2026-03-14 14:05:00 UTC */
#define MOMENT (INT64_C(1773497100) * FST_SECOND)

TEST(one_moment_has_many_spellings) {
  static const char *const spellings[] = {"1773497100",
                                          "1773497100000",
                                          "1773497100000000",
                                          "1773497100000000000",
                                          "1773497100,0",
                                          "1.7734971e9",
                                          "2026-03-14T14:05:00Z",
                                          "2026-03-14 14:05",
                                          "20260314T140500",
                                          "2026-03-14T15:05:00.000+01:00",
                                          "2026-03-14 08:35:00 -0530",
                                          "2026-03-14 08:05:00 -0600 CST",
                                          "2026/3/14 15:05 CET",
                                          "14.03.2026 14.05.00",
                                          "14/03/2026 14:05",
                                          "3/14/26 2:05 PM",
                                          "14-Mar-26 14:05",
                                          "March 14th, 2026 at 2:05 pm",
                                          "Sat, 14 Mar 2026 14:05:00 GMT",
                                          "Sat Mar 14 14:05:00 UTC 2026",
                                          "14/Mar/2026:14:05:00 +0000"};
  for (size_t i = 0; i < FST_COUNT(spellings); i++) {
    fst_time time = 0;
    if (!fst_time_parse(spellings[i], &time) || time != MOMENT)
      fail_msg("\"%s\" is %s", spellings[i], fst_time_text(time).text);
  }
}

TEST(what_is_no_moment_or_several_is_refused) {
  static const char *const texts[] = {"",
                                      "-5",
                                      "1e30",
                                      "12:00:00",
                                      "2026-03",
                                      "2026-02-29",
                                      "2026-13-01",
                                      "1969-12-31",
                                      "2026-03-14 25:00",
                                      "2026-03-14 14:60",
                                      "Mar 14 14:05:00",
                                      "2026-03-14 14:05 IST",
                                      "2026-03-14 13:05 PM",
                                      "01/02/2026",
                                      "26-03-14",
                                      "9999-01-01"};
  for (size_t i = 0; i < FST_COUNT(texts); i++) {
    fst_time time = -1;
    if (fst_time_parse(texts[i], &time) || time != -1)
      fail_msg("\"%s\" was taken", texts[i]);
  }
}

TEST(an_order_settles_a_date_and_a_date_may_prove_one) {
  static const struct {
    fst_date_order order;
    const char *meant;
  } cases[] = {{FST_DAY_FIRST, "2003-02-01"},
               {FST_MONTH_FIRST, "2003-01-02"},
               {FST_YEAR_FIRST, "2001-02-03"}};
  fst_date date;
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    fst_time meant;
    require(fst_time_parse(cases[i].meant, &meant));
    require(fst_date_parse("01/02/03", cases[i].order, &date));
    assert_int_equal(date.time, meant);
  }
  require(fst_date_parse("01/13/2026", FST_ORDER_UNKNOWN, &date));
  assert_int_equal(date.order, FST_MONTH_FIRST);
  require(fst_date_parse("13/01/2026", FST_ORDER_UNKNOWN, &date));
  assert_int_equal(date.order, FST_DAY_FIRST);
}

TEST(the_calendar_is_that_of_libc) {
  static const char *const formats[] = {"%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %T",
                                        "%a %b %e %I:%M:%S %p %Y"};
  fst_random random = {1};
  for (size_t i = 0; i < 6000; i++) {
    time_t seconds = fst_random_next(&random) % (FST_TIME_MAX / FST_SECOND);
    struct tm parts;
    char text[64];
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    strftime(text, sizeof text, formats[i % FST_COUNT(formats)],
             gmtime_r(&seconds, &parts));
    fst_time time;
    if (!fst_time_parse(text, &time) || time != seconds * FST_SECOND)
      fail_msg("\"%s\" was misread", text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_moment_has_many_spellings),
      cmocka_unit_test(what_is_no_moment_or_several_is_refused),
      cmocka_unit_test(an_order_settles_a_date_and_a_date_may_prove_one),
      cmocka_unit_test(the_calendar_is_that_of_libc),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
