/* The incidents' file in DataDir, an SQLite database. One thread uses a journal
 * at a time. docs/incidents.md has its tables and the JSON fields. */
#pragma once

#include "core/incidents/tracker.h"

#define FST_JOURNAL_NAME "incidents.db"

typedef struct fst_journal fst_journal;

typedef enum {
  FST_JOURNAL_READ,  /* needs no right to write, and never holds up a writer */
  FST_JOURNAL_EDIT,  /* one that exists */
  FST_JOURNAL_CREATE /* the daemon's */
} fst_journal_access;

/* -ENOENT: there is none yet. -EBADMSG: it is damaged. -ENOTSUP: it is of a
 * later release. A NULL folder makes one in memory. */
int fst_journal_open(const char *folder, fst_journal_access wanted,
                     fst_journal **journal, fst_error *error);
void fst_journal_close(fst_journal *journal);

/* A journal in memory of what a replay found. */
int fst_journal_of_tracker(const fst_tracker *tracker, const char *fleet,
                           fst_journal **journal, fst_error *error);

/* All zero lists everything. */
typedef struct {
  const char *fleet, *slo, *host;
  const char *words; /* in its label, reason, messages or causes */
  fst_time from, to; /* it overlaps this; 0 is no bound */
  size_t most;
  bool whole; /* each with all that fst_journal_get gives */
} fst_journal_query;

/* Adds the array "incidents", newest first, to the open object. */
int fst_journal_list(fst_journal *journal, const fst_journal_query *query,
                     fst_json *json, fst_error *error);

/* Adds all of one incident's members to the open object, or gives -ENOENT. */
int fst_journal_get(fst_journal *journal, int64_t id, fst_json *json,
                    fst_error *error);

/* Writing. Between begin and commit, all is written or nothing. */
int fst_journal_begin(fst_journal *journal, fst_error *error);

/* Undoes the writes instead if `status` is an error, and returns it. */
int fst_journal_commit(fst_journal *journal, int status, fst_error *error);

/* Keeps the label and the reason of one that is there already. */
int fst_journal_put(fst_journal *journal, const char *fleet,
                    const fst_incident *incident, fst_error *error);

/* "" takes the note away. */
int fst_journal_note(fst_journal *journal, int64_t id, fst_note_kind kind,
                     const char *text, fst_error *error);

/* Removes the incidents that ended before `time`, and then the oldest, those
 * without a label first, until the rest fit in `bytes`. */
int fst_journal_prune(fst_journal *journal, fst_time time, size_t bytes,
                      fst_error *error);

/* For a daemon's start: ends the incidents that were left open. Those that go
 * on are to be put again. */
int fst_journal_end_open(fst_journal *journal, fst_error *error);

/* Fills in the fleet's labelled and latest incidents, and raises `*last_id` to
 * the highest that was ever given. */
int fst_journal_recall(fst_journal *journal, const char *fleet,
                       fst_known *known, int64_t *last_id, fst_error *error);
