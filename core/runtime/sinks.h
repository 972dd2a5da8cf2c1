/* Notices on their way to receivers outside the daemon. Each sink has a thread
 * and a bounded queue of its own, so one that is down holds up nobody. */
#pragma once

#include "core/alert/record.h"
#include "core/base/job.h"
#include "core/base/log.h"

/* The core speaks no protocol, so its user brings these: see sinks/table.c.
 * They run on the sink's thread. After -EAGAIN the same is tried again later;
 * after another failure a notice is counted as dropped. */
typedef struct {
  char name[128]; /* for people, and for its saved queue; it holds no secret */
  void *state;
  int (*send)(void *state, const fst_notice *notice, const fst_cancel *cancel,
              fst_error *error);
  /* May be NULL. Gets all open alerts, at the start and then every `period`. */
  int (*repeat)(void *state, const fst_records *open, const fst_cancel *cancel,
                fst_error *error);
  fst_time period;
  void (*free)(void *state); /* may be NULL */
} fst_sink_spec;

typedef struct fst_sinks fst_sinks;

fst_sinks *fst_sinks_new(fst_logger logger);
void fst_sinks_free(fst_sinks *sinks);

/* Before the start. It takes over the sink's state, also if it fails. */
int fst_sinks_add(fst_sinks *sinks, const fst_sink_spec *sink,
                  fst_error *error);

/* Stop them also after a failure. What is not sent by then stays queued. */
int fst_sinks_start(fst_sinks *sinks);
void fst_sinks_stop(fst_sinks *sinks);

/* The rest is for the engine's thread, and never waits for a receiver. */

/* Queues a notice, which is held until the next release so that it can be saved
 * first. In a full queue an old one makes way. */
int fst_sinks_hold(fst_sinks *sinks, const fst_notice *notice);

/* Gives `take` each alert that receivers should know as open, with `time` its
 * start. It stops at a negative return, and passes it on. */
typedef int (*fst_alert_lister)(void *context,
                                int (*take)(void *taker,
                                            const fst_notice *notice),
                                void *taker);

/* Call it at every tick. `list` is called only when a sink is due to repeat. */
void fst_sinks_release(fst_sinks *sinks, fst_alert_lister list, void *context);

/* Whether a queue, or a sink's health, changed since the last call. */
bool fst_sinks_changed(fst_sinks *sinks);

/* Codes the queues, by the sinks' names. Loading replaces and holds them. */
void fst_sinks_codec(fst_sinks *sinks, fst_codec *codec);

/* Adds the array "sinks" to the open object. Each has "name", "ok", "error"
 * and "failing_since" (null while it is ok), "sent", "queued" and "dropped". */
void fst_sinks_describe(fst_sinks *sinks, fst_json *json);
