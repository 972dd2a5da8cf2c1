/* Any text: a moment that is read lies in range, and reads back from ours. */
#include "core/base/timestamp.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(fst_time time) {
  fst_time again;
  if (time < 0 || time > FST_TIME_MAX ||
      !fst_time_parse(fst_time_text(time).text, &again) ||
      again != fst_time_floor(time, FST_SECOND))
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  fst_time time;
  if (text && fst_time_parse(text, &time))
    check(time);
  fst_date date;
  for (int order = 0; text && order <= FST_YEAR_FIRST; order++)
    if (fst_date_parse(text, order, &date))
      check(date.time);
  free(text);
  return 0;
}
