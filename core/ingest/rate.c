#include "core/ingest/rate.h"

/* A COUNTER that went down has wrapped or was reset. collectd always assumes
 * a wrap, which turns every reboot into a spike; we believe it only if the
 * rate that follows is like the last one. */
double fst_counter_rate(const fst_counter_change *change) {
  uint64_t before = change->before.counter;
  uint64_t increase = change->now.counter - before;
  if (change->now.counter >= before)
    return increase / change->seconds;
  uint64_t mask = before <= UINT32_MAX ? UINT32_MAX : UINT64_MAX;
  increase &= mask;
  double rate = increase / change->seconds;
  bool plausible = isnan(change->earlier_rate)
                       ? increase <= mask >> 8
                       : rate <= 4 * change->earlier_rate + 1000;
  return plausible ? rate : NAN;
}
