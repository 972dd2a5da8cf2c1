#include "core/runtime/journal_writer.h"

#include "core/base/array.h"
#include "core/base/file.h"
#include "core/runtime/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Incidents, of about 30 kB, leave some of the queue to notes. */
enum { MOST_INCIDENTS = 100, MOST_QUEUED = 1000 };

/* The room that the side files may take. */
enum { SIDE_BYTES = 256 << 10 };

#define RETRY_AFTER (2 * FST_SECOND)

/* An incident, or else a note on one. */
typedef struct {
  int64_t id;
  const char *fleet;
  fst_incident *incident;
  fst_note_kind kind;
  char text[FST_LABEL_SIZE];
} entry;

typedef struct {
  entry *items;
  size_t count, capacity;
} queue;

struct fst_journal_writer {
  const fst_config *config;
  fst_logger logger;
  fst_worker worker;
  int64_t last_id; /* the engine's */

  /* The worker's, once it has started. */
  fst_journal *journal;
  queue batch; /* kept until it is written */
  bool resumed;
  fst_time pruned;

  pthread_mutex_t lock; /* for the rest; never held over the disk */
  queue waiting;
  fst_time now;
  fst_error failure;
};

static void empty(queue *list) {
  while (list->count)
    free(list->items[--list->count].incident);
}

/* Keeps a damaged journal under another name, and makes way for a new one. */
static void set_aside(fst_journal_writer *writer, const fst_error *why) {
  static const char *const ends[] = {"-wal", "-shm", ""};
  fst_journal_close(writer->journal);
  writer->journal = NULL;
  char path[FST_PATH_SIZE], aside[FST_PATH_SIZE];
  long long now = fst_wall_time() / FST_SECOND;
  bool moved = false;
  for (size_t i = 0; i < FST_COUNT(ends); i++) {
    snprintf(path, sizeof path, "%s/%s%s", writer->config->data_dir,
             FST_JOURNAL_NAME, ends[i]);
    snprintf(aside, sizeof aside, "%s/%s.damaged-%lld%s",
             writer->config->data_dir, FST_JOURNAL_NAME, now, ends[i]);
    moved = rename(path, aside) == 0;
  }
  if (moved)
    fst_log(&writer->logger, FST_LOG_WARNING,
            "%s; it is kept as %s, and a new journal begins", why->message,
            aside);
}

static int open_journal(fst_journal_writer *writer, fst_error *error) {
  return writer->journal
             ? 0
             : fst_journal_open(writer->config->data_dir, FST_JOURNAL_CREATE,
                                &writer->journal, error);
}

static int write_batch(fst_journal_writer *writer, fst_time now,
                       fst_error *error) {
  int status = open_journal(writer, error);
  if (status < 0 || (status = fst_journal_begin(writer->journal, error)) < 0)
    return status;
  fst_journal *journal = writer->journal;
  if (!writer->resumed)
    status = fst_journal_end_open(journal, error);
  for (size_t i = 0; i < writer->batch.count && status >= 0; i++) {
    const entry *next = &writer->batch.items[i];
    status = next->incident
                 ? fst_journal_put(journal, next->fleet, next->incident, error)
                 : fst_journal_note(journal, next->id, next->kind, next->text,
                                    error);
  }
  const fst_config *config = writer->config;
  if (status >= 0)
    status = fst_journal_prune(journal, FST_MAX(now - config->journal_age, 0),
                               (config->journal_megabytes << 20) - SIDE_BYTES,
                               error);
  return fst_journal_commit(journal, status, error);
}

/* False if it failed. */
static bool write_once(fst_journal_writer *writer) {
  pthread_mutex_lock(&writer->lock);
  if (!writer->batch.count)
    FST_SWAP(writer->batch, writer->waiting);
  /* A sender whose clock is far ahead must not empty the journal. */
  fst_time now = FST_MIN(writer->now, fst_wall_time());
  bool failed = *writer->failure.message;
  pthread_mutex_unlock(&writer->lock);
  if (!writer->batch.count && writer->resumed && !failed &&
      now - writer->pruned < FST_HOUR)
    return true;

  fst_error error = {""};
  int status = write_batch(writer, now, &error);
  if (status == -EBADMSG) {
    set_aside(writer, &error);
    status = write_batch(writer, now, &error);
  }
  if (status >= 0) {
    empty(&writer->batch);
    writer->resumed = true;
    writer->pruned = now;
    error = (fst_error){""};
  } else { /* the file may be mended or replaced by then */
    fst_journal_close(writer->journal);
    writer->journal = NULL;
  }
  if (status < 0 && !failed)
    fst_log(&writer->logger, FST_LOG_ERROR,
            "cannot write the journal: %s; alerts go on, and incidents wait in "
            "memory",
            error.message);
  else if (status >= 0 && failed)
    fst_log(&writer->logger, FST_LOG_INFO, "the journal is written again");
  pthread_mutex_lock(&writer->lock);
  writer->failure = error;
  if (status >= 0 && writer->waiting.count)
    fst_bell_ring(&writer->worker.bell);
  pthread_mutex_unlock(&writer->lock);
  return status >= 0;
}

static void *run(void *context) {
  fst_journal_writer *writer = context;
  while (fst_worker_rest(&writer->worker, RETRY_AFTER))
    write_once(writer);
  return NULL;
}

fst_journal_writer *fst_journal_writer_new(const fst_config *config,
                                           fst_logger logger) {
  fst_journal_writer *writer = malloc(sizeof *writer);
  if (!writer)
    return NULL;
  *writer = (fst_journal_writer){
      .config = config, .logger = logger, .lock = PTHREAD_MUTEX_INITIALIZER};
  open_journal(writer, &(fst_error){""});
  return writer;
}

void fst_journal_writer_expect_failure(fst_journal_writer *writer) {
  fst_error_set(&writer->failure, "DataDir cannot be written");
}

/* The caller holds the lock. NULL if there is no room. */
static entry *append(queue *list, size_t most) {
  if (list->count >= most ||
      FST_RESERVE(list->items, list->capacity, list->count + 1) < 0)
    return NULL;
  return memset(&list->items[list->count++], 0, sizeof(entry));
}

typedef struct {
  fst_journal_writer *writer;
  const char *fleet;
  bool queued;
} offer;

static bool queue_incident(void *context, const fst_incident *incident) {
  offer *from = context;
  queue *list = &from->writer->waiting;
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i].incident && list->items[i].id == incident->id) {
      *list->items[i].incident = *incident;
      return true;
    }
  fst_incident *copy = malloc(sizeof *copy);
  entry *place = copy ? append(list, MOST_INCIDENTS) : NULL;
  if (!place) {
    free(copy);
    return false;
  }
  *copy = *incident;
  *place = (entry){.id = incident->id, .fleet = from->fleet, .incident = copy};
  return from->queued = true;
}

void fst_journal_writer_take(fst_journal_writer *writer, const char *fleet,
                             fst_tracker *tracker, fst_time now) {
  offer from = {writer, fleet, false};
  pthread_mutex_lock(&writer->lock);
  writer->now = FST_MAX(writer->now, now);
  fst_tracker_save(tracker, queue_incident, &from);
  pthread_mutex_unlock(&writer->lock);
  if (from.queued)
    fst_bell_ring(&writer->worker.bell);
}

void fst_journal_writer_attach(fst_journal_writer *writer, const char *fleet,
                               fst_tracker *tracker) {
  fst_tracker_share_ids(tracker, &writer->last_id);
  fst_error error;
  if (writer->journal &&
      fst_journal_recall(writer->journal, fleet, fst_tracker_known(tracker),
                         &writer->last_id, &error) < 0)
    fst_log(&writer->logger, FST_LOG_WARNING,
            "fleet %s: earlier incidents will not be recognised: %s", fleet,
            error.message);
  fst_journal_writer_take(writer, fleet, tracker, 0);
}

int fst_journal_writer_start(fst_journal_writer *writer) {
  fst_bell_ring(&writer->worker.bell);
  return fst_worker_start(&writer->worker, "fleetstate-log", run, writer);
}

void fst_journal_writer_note(fst_journal_writer *writer, int64_t id,
                             fst_note_kind kind, const char *text) {
  pthread_mutex_lock(&writer->lock);
  entry *place = append(&writer->waiting, MOST_QUEUED);
  if (place) {
    *place = (entry){.id = id, .kind = kind};
    fst_text_append(place->text, sizeof place->text, "%s", text);
  }
  pthread_mutex_unlock(&writer->lock);
  fst_bell_ring(&writer->worker.bell);
}

bool fst_journal_writer_failure(fst_journal_writer *writer, fst_error *error) {
  pthread_mutex_lock(&writer->lock);
  *error = writer->failure;
  pthread_mutex_unlock(&writer->lock);
  return *error->message;
}

void fst_journal_writer_free(fst_journal_writer *writer) {
  if (!writer)
    return;
  bool ran = writer->worker.started;
  fst_worker_stop(&writer->worker);
  while (ran && (writer->batch.count || writer->waiting.count) &&
         write_once(writer))
    continue;
  empty(&writer->batch);
  empty(&writer->waiting);
  free(writer->batch.items);
  free(writer->waiting.items);
  fst_journal_close(writer->journal);
  free(writer);
}
