/* For the small programs that time our code in process. They print lines of
 * "NAME NUMBER", which Usage.figures in harness.py reads. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double bench_cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static inline void bench_require(bool holds, const char *otherwise) {
  if (holds)
    return;
  fprintf(stderr, "%s\n", otherwise);
  exit(1);
}
