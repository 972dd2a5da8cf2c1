#include "core/engine/trouble.h"

/* The baseline is shared, so one SLO that is never met must not keep it from
 * learning for the others. */
enum { LONGEST_STREAK = 1000 };

int fst_mark_trouble(fst_baseline *baseline, const fst_frame *frame,
                     const fst_slo_results *results, size_t *streak) {
  int status = 0;
  for (size_t i = 0; i < results->outlooks.count && status >= 0; i++) {
    const fst_outlook *outlook = &results->outlooks.items[i];
    bool troubled = outlook->verdict == FST_VIOLATED ||
                    results->alarms[i].condition != FST_OKAY;
    if (!outlook->host)
      *streak = troubled ? *streak + 1 : 0;
    if (troubled && *streak <= LONGEST_STREAK)
      status = fst_baseline_mark_trouble(baseline, frame, outlook->host);
  }
  return status;
}
