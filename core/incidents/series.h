/* An incident's causes, and the series that it keeps around them. */
#pragma once

#include "core/incidents/incident.h"

/* Adds the value of the step that starts at `time`. An earlier time than the
 * last is ignored. */
void fst_incident_series_add(fst_incident_series *series, fst_time time,
                             fst_time step, double value);

/* Starts it anew with all but the last of `values`, which is `frame`'s. Without
 * a frame it stays empty. */
void fst_incident_series_start(fst_incident_series *series,
                               const double values[FST_BASELINE_VALUES],
                               const fst_frame *frame);

/* Takes a later diagnosis, unless the earlier is the better. New causes get
 * their past from the baseline, if there is one and a frame. */
void fst_incident_set_causes(fst_incident *incident,
                             const fst_diagnosis *diagnosis,
                             const fst_frame *frame,
                             const fst_baseline *baseline);

/* Adds the frame's values to the causes' series. */
void fst_incident_follow_causes(fst_incident *incident, const fst_frame *frame);
