#include "core/engine/incidents.h"

int fst_track_results(fst_tracker *tracker, const fst_results *results,
                      fst_causes causes) {
  fst_tracker_begin_step(tracker, results->frame, causes);
  if (results->state)
    fst_tracker_take_state(tracker, (int)results->state->state,
                           results->state->name);
  int status = 0;
  for (size_t i = 0; i < results->slo_count && status >= 0; i++) {
    const fst_slo_results *slo = &results->slos[i];
    status = fst_tracker_take_slo(tracker, slo->config, slo->outlooks,
                                  slo->alarms, slo->maintenance);
  }
  return status;
}
