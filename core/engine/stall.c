/* What a fleet does while no value arrives. */
#include "core/engine/parts.h"

int fst_fleet_stall(fst_fleet *fleet, fst_time now, fst_time overdue,
                    const fst_sink *sink) {
  if (overdue < fst_stall_patience(fleet->config))
    return 0;
  fst_delivery to = {fleet, sink, now};
  fst_circumstances around = {
      .state = -1, .deliver = fst_deliver, .context = &to};
  fst_stall stall = {now, overdue,
                     fst_silences_cover(&fleet->silences, NULL, now) ||
                         fst_windows_cover(&fleet->config->maintenance, now)};
  int status = fst_outages_stall(fleet->outages, &stall, &around);
  for (size_t i = 0; i < fleet->objective_count && status >= 0; i++) {
    const fst_objective *objective = fleet->objectives[i];
    fst_stall own = stall;
    own.maintenance |=
        fst_silences_cover(&fleet->silences, objective->config, now);
    status = fst_alerts_stall(objective->alerts, &own, &around);
  }
  return status < 0 ? status : 1;
}
