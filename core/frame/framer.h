/* Turns one fleet's samples into frames, by the samples' own time. */
#pragma once

#include "core/base/log.h"
#include "core/codec/codec.h"
#include "core/config/config.h"
#include "core/frame/frame.h"
#include "core/ingest/batch.h"
#include "core/ingest/drops.h"

typedef struct fst_framer fst_framer;

fst_framer *fst_framer_new(const fst_fleet_config *config, fst_logger logger);
void fst_framer_free(fst_framer *framer);

/* Takes a batch in. What cannot be kept is counted among the drops. */
void fst_framer_add(fst_framer *framer, const fst_batch *batch);

/* The same and quicker, for a reader's one batch, which stays as it is until
 * fst_framer_next has returned 0. Its samples then need not wait in queues. */
void fst_framer_lend(fst_framer *framer, const fst_batch *batch);

/* Closes the next step if it is due. Returns 1 and a frame that is valid until
 * the next call on the framer, 0 if none is due, or -ENOMEM. Add all the
 * batches at hand first. */
int fst_framer_next(fst_framer *framer, const fst_frame **frame);

/* For live values. Tells the framer the server's wall and monotonic clocks:
 * once at the start, and then whenever all that has arrived was added. It acts
 * on a pause, on a step that is overdue and on clocks that were set back. */
void fst_framer_tick(fst_framer *framer, fst_time wall, fst_time steady);

/* How long, at the last tick, no host of the fleet had sent a value that can be
 * used. */
fst_time fst_framer_quiet_for(const fst_framer *framer);

/* Makes every step that has a sample due: the input has ended. */
void fst_framer_flush(fst_framer *framer);

/* A host or a site has gone on purpose. Returns 0, -ENOENT if it is not known,
 * or 1 if it still reports: it is then retired if it stops within an hour. */
int fst_framer_retire(fst_framer *framer, const char *name);

/* The last frame's, also after a restart, but for those retired since. Valid
 * until the next call on the framer. */
size_t fst_framer_absences(const fst_framer *framer,
                           const fst_absence **absences);

/* Logs the patterns that match no host, if the input has ended too soon for the
 * framer to do so by itself. */
void fst_framer_check_patterns(const fst_framer *framer);

/* How long a sample may be late. */
fst_time fst_framer_lateness(const fst_framer *framer);

/* The end of the last closed step, or 0. */
fst_time fst_framer_closed_until(const fst_framer *framer);

/* Treats the steps that end by `time` as closed. */
void fst_framer_skip_to(fst_framer *framer, fst_time time);

const fst_drops *fst_framer_drops(const fst_framer *framer);

void fst_framer_codec(fst_framer *framer, fst_codec *codec);
