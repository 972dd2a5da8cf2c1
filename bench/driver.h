/* For the small programs that time our code in process. They print lines of
 * "NAME NUMBER", which Usage.figures in harness.py reads. */
#pragma once

#include "core/config/config.h"

#include <malloc.h>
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

static inline double bench_heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

/* The file's first `size` bytes, which the caller frees. */
static inline void *bench_read_file(const char *path, size_t size) {
  void *bytes = malloc(size);
  FILE *file = fopen(path, "rb");
  bench_require(bytes && file && fread(bytes, 1, size, file) == size,
                "cannot read the examples");
  fclose(file);
  return bytes;
}

/* These settings, with steps of a minute. */
static inline fst_config *bench_config(const char *text) {
  fst_error error = {"out of memory"};
  fst_config *config = fst_config_new();
  bench_require(config && !fst_config_parse(config, text, &error) &&
                    !fst_config_resolve(config, FST_MINUTE, &error),
                error.message);
  return config;
}
