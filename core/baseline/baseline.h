/* What is usual for each series of a fleet, and how far each is from that now.
 * A fleet has one baseline, which all its SLOs share. */
#pragma once

#include "core/baseline/evidence.h"
#include "core/codec/codec.h"
#include "core/config/config.h"
#include "core/frame/frame.h"

typedef struct fst_baseline fst_baseline;

fst_baseline *fst_baseline_new(const fst_fleet_config *fleet);
void fst_baseline_free(fst_baseline *baseline);

/* Says that `frame`, the next to be given, is no example of the usual: for
 * `host`, or for all if that is NULL. */
int fst_baseline_mark_trouble(fst_baseline *baseline, const fst_frame *frame,
                              const char *host);

/* After -ENOMEM the baseline is still usable. */
int fst_baseline_step(fst_baseline *baseline, const fst_frame *frame);

/* Describes the series of one host of `frame`, the last one given. Fills in at
 * most one item for each metric, by rising metric, and returns how many. */
size_t fst_baseline_evidence(const fst_baseline *baseline,
                             const fst_frame *frame, size_t host,
                             fst_evidence *evidence);

/* Version 1 stored a baseline for each SLO, last in its section. Of those, the
 * first is kept, and the others are left unread. */
void fst_baseline_codec(fst_baseline *baseline, fst_codec *codec);
