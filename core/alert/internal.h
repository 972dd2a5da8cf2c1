/* The inside of an fst_alerts, for the files of this folder alone. */
#pragma once

#include "core/alert/alerts.h"
#include "core/frame/host_table.h"

struct fst_alerts {
  const fst_fleet_config *fleet;
  const fst_slo_config *slo;
  fst_alarm_rules rules;
  fst_host_table subjects; /* of fst_alert; "" is the fleet */
  fst_alert **present;     /* by outlook of the last step */
  size_t present_capacity;
  size_t present_count;
  fst_alarm *alarms; /* likewise */
  size_t alarm_capacity;
  fst_time now;
  fst_time overdue; /* in a stall, or 0 */
  bool maintenance;
  bool step_maintenance; /* of the last step, which a stall may outlast */
  fst_condition crowd_noticed, crowd_told;

  uint32_t blind_steps; /* in a row, in which no subject had a value */
  bool has_reported;
  fst_condition blind_noticed, blind_told;
};

/* Whether the last step showed how the subject is doing. */
bool fst_alert_is_known(const fst_alerts *alerts, const fst_alert *subject);

/* Whether a host that is up has lately stopped sending a metric that it used to
 * send at every step. */
bool fst_alert_has_stopped(const fst_alerts *alerts, const fst_alert *subject);

/* Not yet worded. No subject means many hosts, or none. */
fst_notice fst_alert_notice(const fst_alerts *alerts, const fst_alert *subject);
