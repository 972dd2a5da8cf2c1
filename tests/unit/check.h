/* cmocka, with the headers it needs first and a comparison of doubles. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* Declares a test, which needs no state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Like assert_true, but the static analyser knows that a failure ends here. */
#define require(condition)                                                     \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fail_msg("%s", #condition);                                              \
      abort();                                                                 \
    }                                                                          \
  } while (0)

#define assert_near(got, wanted, tolerance)                                    \
  do {                                                                         \
    double got_ = (got);                                                       \
    double wanted_ = (wanted);                                                 \
    if (!(fabs(got_ - wanted_) <= (tolerance)))                                \
      fail_msg("%s is %.17g, not %.17g", #got, got_, wanted_);                 \
  } while (0)
