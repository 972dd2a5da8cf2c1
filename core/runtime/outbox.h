/* Values and notices on their way from the engine to the daemon's thread. */
#pragma once

#include "core/engine/publish.h"

typedef struct fst_outbox fst_outbox;

fst_outbox *fst_outbox_new(const fst_config *config);
void fst_outbox_free(fst_outbox *outbox);

/* The engine's side. */

/* Posts the values of one step. If nobody collects them, the oldest make way
 * and are counted; Synchronous first waits a little. */
void fst_outbox_post_values(fst_outbox *outbox, fst_publisher *publisher,
                            const fst_results *results, const fst_drops *drops);

/* A notice is held until the next release, so that it can be saved before it is
 * sent: a crash may repeat one, but loses none. */
int fst_outbox_hold_notice(fst_outbox *outbox, const fst_notice *notice);
bool fst_outbox_holds_notices(fst_outbox *outbox);
void fst_outbox_release_notices(fst_outbox *outbox);

/* Whether the notices that are not sent yet changed since the last call. */
bool fst_outbox_notices_changed(fst_outbox *outbox);

/* Codes those notices. Loading replaces them, and holds them. */
void fst_outbox_codec(fst_outbox *outbox, fst_codec *codec);

/* Values and notices that made way since the start. */
uint64_t fst_outbox_dropped(const fst_outbox *outbox);

/* The daemon's side. */

typedef struct {
  fst_output_taker value;
  void (*notice)(void *context, const fst_notice *notice);
  void *context;
} fst_receiver;

/* Calls the receiver, with no lock held. One thread at a time. */
void fst_outbox_drain(fst_outbox *outbox, const fst_receiver *receiver);
