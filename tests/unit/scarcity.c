#include "tests/unit/scarcity.h"

#include "core/base/random.h"

#include <errno.h>

static struct plan {
  size_t countdown, odds;
  fst_random random;
  bool paused, failed;
} plan;

void scarcity_fail_nth(size_t nth) { plan = (struct plan){.countdown = nth}; }

void scarcity_fail_one_in(size_t odds, uint64_t seed) {
  plan = (struct plan){.odds = odds, .random = {seed}};
}

bool scarcity_end(void) {
  bool failed = plan.failed;
  plan = (struct plan){0};
  return failed;
}

void scarcity_pause(void) { plan.paused = true; }

void scarcity_resume(void) { plan.paused = false; }

static bool fails(void) {
  if (plan.paused)
    return false;
  bool now = (plan.countdown && --plan.countdown == 0) ||
             (plan.odds && fst_random_below(&plan.random, plan.odds) == 0);
  plan.failed |= now;
  if (now)
    errno = ENOMEM;
  return now;
}

/* The linker's --wrap dictates the names. */
#define WRAP(type, name, parameters, ...)                                      \
  type real_##name parameters __asm__("__real_" #name);                        \
  type wrap_##name parameters __asm__("__wrap_" #name);                        \
  type wrap_##name parameters {                                                \
    return fails() ? NULL : real_##name(__VA_ARGS__);                          \
  }

WRAP(void *, malloc, (size_t size), size)
WRAP(void *, calloc, (size_t count, size_t size), count, size)
WRAP(void *, realloc, (void *old, size_t size), old, size)
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), old, count,
     size)
WRAP(char *, strdup, (const char *text), text)
WRAP(char *, strndup, (const char *text, size_t size), text, size)
