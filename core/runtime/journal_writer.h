/* Writes the incident journal from a thread of its own, so that a slow or full
 * disk holds up no alert. The engine's thread calls all of these. */
#pragma once

#include "core/base/log.h"
#include "core/incidents/journal.h"

typedef struct fst_journal_writer fst_journal_writer;

/* A journal that cannot be opened is tried again later. NULL: out of memory. */
fst_journal_writer *fst_journal_writer_new(const fst_config *config,
                                           fst_logger logger);

/* Before the start: DataDir is of no use, and the log has said so already. */
void fst_journal_writer_expect_failure(fst_journal_writer *writer);

/* Before the start: tells a fleet's tracker of its earlier incidents. */
void fst_journal_writer_attach(fst_journal_writer *writer, const char *fleet,
                               fst_tracker *tracker);

int fst_journal_writer_start(fst_journal_writer *writer);

/* Makes a last attempt to write what waits. */
void fst_journal_writer_free(fst_journal_writer *writer);

/* Queues the incidents that changed; those that do not fit stay in the tracker.
 * `now` is the fleet's time, by which incidents age. */
void fst_journal_writer_take(fst_journal_writer *writer, const char *fleet,
                             fst_tracker *tracker, fst_time now);

void fst_journal_writer_note(fst_journal_writer *writer, int64_t id,
                             fst_note_kind kind, const char *text);

/* Why the last attempt to write failed. False if it did not. */
bool fst_journal_writer_failure(fst_journal_writer *writer, fst_error *error);
