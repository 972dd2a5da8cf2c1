#include "sources/ganglia/rates.h"

#include "core/ingest/rate.h"

#include <stdio.h>
#include <stdlib.h>

void fst_rates_release(fst_rates *rates) {
  fst_names_free(rates->keys);
  free(rates->counts);
}

static fst_last_count follow(fst_last_count before, fst_last_count now,
                             bool may_fall) {
  fst_time elapsed = now.sent - before.sent;
  /* Ages are whole seconds, so one report may seem to move by one. */
  if (now.count == before.count && llabs(elapsed) <= FST_SECOND)
    return before;
  if (elapsed == 0)
    return before;
  if (elapsed < 0)
    return now;
  fst_series_type counter = {.kind = FST_COUNTER, .min = NAN, .max = NAN};
  if (may_fall || now.count >= before.count)
    now.rate = (now.count - before.count) / fst_seconds(elapsed);
  else if (before.count <= UINT32_MAX && now.count >= 0) /* a wrap, perhaps */
    now.rate = fst_rate(&counter,
                        &(fst_counter_change){.before.counter = before.count,
                                              .now.counter = now.count,
                                              .seconds = fst_seconds(elapsed),
                                              .earlier_rate = before.rate});
  return now;
}

int fst_rates_apply(fst_rates *rates, fst_dump *dump) {
  fst_rates next = {fst_names_new(),
                    FST_ARRAY(fst_last_count, dump->tally_count)};
  int status = next.keys && next.counts ? 0 : -ENOMEM;
  for (size_t i = 0; i < dump->tally_count && status >= 0; i++) {
    const fst_tally *tally = &dump->tallies[i];
    fst_sample *sample = &dump->batch->samples[tally->sample];
    char key[2 * FST_NAME_SIZE];
    snprintf(key, sizeof key, "%s\n%s",
             fst_names_get(dump->batch->hosts, sample->host),
             fst_names_get(dump->batch->series, sample->series));
    fst_last_count now = {sample->value.gauge, dump->time - tally->age, NAN};
    int known = rates->keys ? fst_names_find(rates->keys, key) : -1;
    if (known >= 0)
      now = follow(rates->counts[known], now, tally->may_fall);
    sample->value.gauge = now.rate;
    if ((status = fst_names_add(next.keys, key)) >= 0)
      next.counts[status] = now;
  }
  fst_rates_release(status < 0 ? &next : rates);
  if (status < 0)
    return status;
  *rates = next;
  return 0;
}
