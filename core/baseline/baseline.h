/* What is usual for each series of a fleet, and how far each is from that now.
 * A fleet has one baseline, which all its SLOs share. */
#pragma once

#include "core/baseline/evidence.h"
#include "core/codec/codec.h"
#include "core/config/config.h"
#include "core/frame/frame.h"

enum { FST_BASELINE_VALUES = 16 };

typedef struct fst_baseline fst_baseline;

fst_baseline *fst_baseline_new(const fst_fleet_config *fleet);
void fst_baseline_free(fst_baseline *baseline);

/* Says that `frame`, the next to be given, is no example of the usual: for
 * `host`, or for all if that is NULL. */
int fst_baseline_mark_trouble(fst_baseline *baseline, const fst_frame *frame,
                              const char *host);

/* After -ENOMEM the baseline is still usable. */
int fst_baseline_step(fst_baseline *baseline, const fst_frame *frame);

typedef enum {
  FST_STEP_HEALTHY, /* a person says so: it is learned as it is */
  FST_STEP_CALM,    /* no trouble yet: a departure may be a fault's build-up */
  FST_STEP_UNSURE,  /* departures are followed, but nothing is learned */
  FST_STEP_TROUBLE
} fst_step_kind;

/* The same, where the hosts that were not marked are other than calm. */
int fst_baseline_step_as(fst_baseline *baseline, const fst_frame *frame,
                         fst_step_kind unmarked);

const fst_fleet_config *fst_baseline_fleet(const fst_baseline *baseline);

/* Below, `frame` is the last one given, and the indexes are its own. */

/* Describes a host's series, by rising metric, and returns how many. */
size_t fst_baseline_evidence(const fst_baseline *baseline,
                             const fst_frame *frame, size_t host,
                             fst_evidence *evidence);

/* Describes one series. False if there is none. */
bool fst_baseline_series(const fst_baseline *baseline, const fst_frame *frame,
                         size_t host, size_t metric, fst_evidence *evidence);

/* A series' last values, oldest first, for a chart: they are good to 0.4%, and
 * are not saved. NaN where there is none. */
void fst_baseline_values(const fst_baseline *baseline, const fst_frame *frame,
                         size_t host, size_t metric,
                         double values[FST_BASELINE_VALUES]);

/* Version 1 stored a baseline for each SLO, last in its section. Of those, the
 * first is kept, and the others are left unread. */
void fst_baseline_codec(fst_baseline *baseline, fst_codec *codec);
