/* Any bytes as a CSV file. */
#include "tests/fuzz/drain.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int file = memfd_create("csv", 0);
  if (file < 0 || write(file, data, size) != (ssize_t)size)
    abort();
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  drain(path, &(fst_source_options){.csv = {.local_time = size % 4 == 0,
                                            .year = size % 2 * 2026}});
  close(file);
  return 0;
}
