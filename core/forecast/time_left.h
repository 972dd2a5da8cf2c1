/* Words for when a limit will be passed. */
#pragma once

#include "core/base/text.h"
#include "core/forecast/forecaster.h"

/* No more exact than a forecast can be: "40s", "25m", "1h30m", "5h", "1d19h".
 */
fst_word fst_rough_duration(double seconds);

/* "in about 5h (3h to 9h)" */
fst_word fst_eta_text(fst_estimate eta);

/* "rising 4 points an hour", in a unit of time that suits `eta`. Both are by
 * the second. */
fst_word fst_pace_text(double rise, double eta, bool percent);

/* An instance as people know it: collectd's df plugin calls "/" "root". */
const char *fst_mount_point(const char *metric, const char *instance);
