/* Any bytes as two days of a csv tree, cut at the first form feed. */
#include "core/base/file.h"
#include "tests/fuzz/drain.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char folder[] = "/tmp/fleetstate-fuzz-XXXXXX";
  if (!mkdtemp(folder))
    abort();
  const uint8_t *cut = memchr(data, '\f', size);
  const uint8_t *starts[] = {data, cut ? cut + 1 : data + size};
  const uint8_t *ends[] = {cut ? cut : data + size, data + size};
  char paths[2][64];
  fst_error error;
  for (int day = 0; day < 2; day++) {
    snprintf(paths[day], sizeof paths[day], "%s/if_octets-2026-01-0%d", folder,
             day + 1);
    if (fst_file_replace(paths[day], starts[day], ends[day] - starts[day],
                         FST_FILE_QUICK, &error) < 0)
      abort();
  }
  drain(folder, &(fst_source_options){.counters = size % 3});
  unlink(paths[0]);
  unlink(paths[1]);
  rmdir(folder);
  return 0;
}
