/* What a fleet has lost: all of its values, a merged site, or hosts. */
#pragma once

#include "core/alert/alerts.h"

typedef struct fst_outages fst_outages;

fst_outages *fst_outages_new(const fst_fleet_config *fleet);
void fst_outages_free(fst_outages *outages);

/* Takes `around->frame`, and announces what was lost or has returned. */
int fst_outages_step(fst_outages *outages, bool maintenance,
                     const fst_circumstances *around);

/* Call it again and again, until the next step. It needs no frame. */
int fst_outages_stall(fst_outages *outages, const fst_stall *stall,
                      const fst_circumstances *around);

/* Values that are overdue by less than this are no stall. */
fst_time fst_stall_patience(const fst_fleet_config *fleet);

/* Adds to the open object "no_data", the seconds for which values are overdue,
 * or null; "last_outage", with from and to; "lost", a count of hosts; and
 * "absences", the first of the silent hosts, lost ones first. */
void fst_outages_describe(const fst_outages *outages, fst_json *json);

/* Loading needs a new object. Version 1 had no such part. */
void fst_outages_codec(fst_outages *outages, fst_codec *codec);
