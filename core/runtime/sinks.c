#include "core/runtime/sinks.h"

#include "core/base/array.h"
#include "core/codec/section.h"
#include "core/runtime/worker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_QUEUED = 2000 };

#define FIRST_RETRY (FST_SECOND / 4)
#define LONGEST_RETRY (10 * FST_SECOND)

typedef struct {
  fst_sink_spec sink;
  fst_sinks *all;
  fst_worker worker;
  fst_time next_repeat; /* steady; the engine's */

  /* Under the lock. */
  fst_records queue;
  size_t released; /* the first this many may be sent */
  fst_records open;
  bool has_open; /* older than all that is queued, so it goes first */
  uint64_t sent, dropped;
  fst_time failing_since; /* by the wall, or 0 */
  fst_error failure;
} sender;

struct fst_sinks {
  fst_logger logger;
  sender *senders;
  size_t count, capacity;
  pthread_mutex_t lock;
  atomic_bool changed;
};

fst_sinks *fst_sinks_new(fst_logger logger) {
  fst_sinks *sinks = malloc(sizeof *sinks);
  if (sinks)
    *sinks = (fst_sinks){.logger = logger, .lock = PTHREAD_MUTEX_INITIALIZER};
  return sinks;
}

void fst_sinks_free(fst_sinks *sinks) {
  if (!sinks)
    return;
  for (size_t i = 0; i < sinks->count; i++) {
    sender *to = &sinks->senders[i];
    if (to->sink.free)
      to->sink.free(to->sink.state);
    fst_records_release(&to->queue);
    fst_records_release(&to->open);
  }
  free(sinks->senders);
  free(sinks);
}

int fst_sinks_add(fst_sinks *sinks, const fst_sink_spec *sink,
                  fst_error *error) {
  int status =
      FST_RESERVE(sinks->senders, sinks->capacity, sinks->count + 1) < 0
          ? fst_fail_memory(error)
          : 0;
  for (size_t i = 0; i < sinks->count; i++)
    if (strcmp(sinks->senders[i].sink.name, sink->name) == 0)
      status = fst_fail(error, -EEXIST, "%s is given twice", sink->name);
  if (status == 0)
    sinks->senders[sinks->count++] =
        (sender){.sink = *sink, .all = sinks, .queue = {.most = MOST_QUEUED}};
  else if (sink->free)
    sink->free(sink->state);
  return status;
}

/* Logs each change, and each notice that is lost. */
static void note_result(sender *to, int status, bool lost,
                        const fst_error *error) {
  fst_sinks *sinks = to->all;
  bool failing = status < 0;
  pthread_mutex_lock(&sinks->lock);
  bool turned = failing != (to->failing_since != 0);
  if (turned)
    to->failing_since = failing ? fst_wall_time() : 0;
  sinks->changed |=
      turned || (failing && strcmp(to->failure.message, error->message) != 0);
  to->failure = *error;
  pthread_mutex_unlock(&sinks->lock);
  if (failing && (turned || lost))
    fst_log(&sinks->logger, FST_LOG_ERROR, "%s: %s%s", to->sink.name,
            error->message, lost ? "" : "; trying on");
  else if (turned)
    fst_log(&sinks->logger, FST_LOG_INFO, "%s works again", to->sink.name);
}

static void dequeue(sender *to, bool sent) {
  pthread_mutex_lock(&to->all->lock);
  fst_records_remove(&to->queue, 0);
  to->released--;
  to->sent += sent;
  to->dropped += !sent;
  to->all->changed = true;
  pthread_mutex_unlock(&to->all->lock);
}

/* Returns 1 if something was dealt with, 0 if nothing is due, or a failure
 * after which the same is to be sent again. */
static int send_next(sender *to) {
  const fst_sink_spec *sink = &to->sink;
  const fst_cancel *stop = &to->worker.stop;
  fst_record record;
  pthread_mutex_lock(&to->all->lock);
  fst_records open = to->open;
  bool repeats = to->has_open, sends = !repeats && to->released;
  if (sends)
    record = to->queue.items[0];
  to->open = (fst_records){0};
  to->has_open = false;
  pthread_mutex_unlock(&to->all->lock);
  if (!repeats && !sends)
    return 0;

  fst_error error = {""};
  int status;
  if (sends) {
    fst_notice notice = fst_record_notice(&record);
    status = sink->send(sink->state, &notice, stop, &error);
  } else {
    status = sink->repeat(sink->state, &open, stop, &error);
    fst_records_release(&open);
  }
  if (status == -ECANCELED)
    return status;
  bool done = sends && status != -EAGAIN && status != -ENOMEM;
  fst_text_clean(error.message);
  note_result(to, status, done, &error);
  if (done)
    dequeue(to, status >= 0);
  return done || repeats ? 1 : status;
}

static void *run(void *context) {
  sender *to = context;
  fst_time retry = FIRST_RETRY;
  while (!fst_cancelled(&to->worker.stop)) {
    int status = send_next(to);
    if (status != 1)
      fst_worker_rest(&to->worker, status < 0 ? retry : FST_HOUR);
    retry = status < 0 ? FST_MIN(2 * retry, LONGEST_RETRY) : FIRST_RETRY;
  }
  return NULL;
}

int fst_sinks_start(fst_sinks *sinks) {
  int status = 0;
  for (size_t i = 0; i < sinks->count && status == 0; i++)
    status = fst_worker_start(&sinks->senders[i].worker, "fleetstate-sink", run,
                              &sinks->senders[i]);
  return status;
}

void fst_sinks_stop(fst_sinks *sinks) {
  /* All at once, as each may take a moment to notice. */
  for (size_t i = 0; i < sinks->count; i++)
    sinks->senders[i].worker.stop.requested = true;
  for (size_t i = 0; i < sinks->count; i++)
    fst_worker_stop(&sinks->senders[i].worker);
}

int fst_sinks_hold(fst_sinks *sinks, const fst_notice *notice) {
  int status = 0;
  pthread_mutex_lock(&sinks->lock);
  for (size_t i = 0; i < sinks->count; i++) {
    sender *to = &sinks->senders[i];
    /* The oldest may be on its way, so the one after it makes way. */
    if (to->queue.count == MOST_QUEUED) {
      fst_records_remove(&to->queue, 1);
      to->released -= to->released > 1;
      to->dropped++;
    }
    if (fst_records_add(&to->queue, notice) < 0)
      status = -ENOMEM;
    sinks->changed = true;
  }
  pthread_mutex_unlock(&sinks->lock);
  return status;
}

static int keep(void *records, const fst_notice *notice) {
  return fst_records_add(records, notice);
}

void fst_sinks_release(fst_sinks *sinks, fst_alert_lister list, void *context) {
  fst_time now = fst_steady_time();
  pthread_mutex_lock(&sinks->lock);
  for (size_t i = 0; i < sinks->count; i++) {
    sender *to = &sinks->senders[i];
    bool due = to->released < to->queue.count;
    to->released = to->queue.count;
    /* The list must not overtake the notices that led to it. */
    if (to->sink.repeat && !to->queue.count && now >= to->next_repeat) {
      fst_records_release(&to->open);
      to->open.most = SIZE_MAX;
      due = to->has_open = list(context, keep, &to->open) >= 0;
      to->next_repeat = now + to->sink.period;
    }
    if (due && to->worker.started)
      fst_bell_ring(&to->worker.bell);
  }
  pthread_mutex_unlock(&sinks->lock);
}

bool fst_sinks_changed(fst_sinks *sinks) {
  return atomic_exchange(&sinks->changed, false);
}

static void code_queue(fst_records *queue, fst_codec *codec) {
  if (codec->loading)
    fst_records_release(queue);
  fst_records_codec(queue, codec);
  if (codec->loading && codec->status)
    fst_records_release(queue);
}

void fst_sinks_codec(fst_sinks *sinks, fst_codec *codec) {
  pthread_mutex_lock(&sinks->lock);
  for (sender *to = sinks->senders; to < sinks->senders + sinks->count; to++)
    FST_SECTION(codec, to->sink.name, 2, code_queue(&to->queue, codec));
  pthread_mutex_unlock(&sinks->lock);
}

void fst_sinks_describe(fst_sinks *sinks, fst_json *json) {
  fst_json_array(json, "sinks");
  pthread_mutex_lock(&sinks->lock);
  for (size_t i = 0; i < sinks->count; i++) {
    const sender *to = &sinks->senders[i];
    bool ok = !to->failing_since;
    fst_json_object(json, NULL);
    fst_json_string(json, "name", to->sink.name);
    fst_json_bool(json, "ok", ok);
    fst_json_string(json, "error", ok ? NULL : to->failure.message);
    fst_json_number(json, "failing_since",
                    ok ? NAN : fst_seconds(to->failing_since));
    fst_json_number(json, "sent", to->sent);
    fst_json_number(json, "queued", to->queue.count);
    fst_json_number(json, "dropped", to->dropped);
    fst_json_end_object(json);
  }
  pthread_mutex_unlock(&sinks->lock);
  fst_json_end_array(json);
}
