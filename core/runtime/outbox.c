#include "core/runtime/outbox.h"

#include "core/alert/record.h"
#include "core/ingest/batch.h"
#include "core/runtime/thread.h"

#include <stdlib.h>

enum { MOST_BYTES = 64 << 20, MOST_NOTICES = 2000 };

/* Parcels for each fleet that are no backlog yet. */
enum { FEW_PARCELS = 8 };

/* The values of one step, in the codec's form. */
typedef struct parcel {
  struct parcel *next;
  fst_codec packed;
  size_t count;
  fst_time time;
} parcel;

struct fst_outbox {
  const fst_config *config;
  fst_bell drained;
  uint64_t dropped;
  bool deserted; /* nobody came the last time that the engine waited */

  pthread_mutex_t lock; /* over the rest */
  parcel *first, *last;
  size_t parcels, bytes;
  fst_records notices;
  size_t released; /* the first this many may be sent */
  bool notices_changed;
};

fst_outbox *fst_outbox_new(const fst_config *config) {
  fst_outbox *outbox = malloc(sizeof *outbox);
  if (!outbox)
    return NULL;
  *outbox = (fst_outbox){.config = config, .notices = {.most = MOST_NOTICES}};
  pthread_mutex_init(&outbox->lock, NULL);
  fst_bell_init(&outbox->drained);
  return outbox;
}

static void free_parcel(parcel *old) {
  free(old->packed.output);
  free(old);
}

static parcel *pop(fst_outbox *outbox) {
  parcel *oldest = outbox->first;
  outbox->first = oldest->next;
  outbox->parcels--;
  outbox->bytes -= oldest->packed.size;
  return oldest;
}

void fst_outbox_free(fst_outbox *outbox) {
  if (!outbox)
    return;
  while (outbox->first)
    free_parcel(pop(outbox));
  fst_records_release(&outbox->notices);
  fst_bell_release(&outbox->drained);
  pthread_mutex_destroy(&outbox->lock);
  free(outbox);
}

/* Its strings are the caller's buffers when loading. */
static void code_output(fst_output *output, fst_codec *codec) {
  const char *parts[] = {output->host, output->instance, output->type,
                         output->type_instance};
  for (size_t i = 0; i < FST_COUNT(parts); i++)
    fst_codec_text(codec, (char *)parts[i], FST_NAME_SIZE);
  FST_CODEC(codec, output->time);
  FST_CODEC(codec, output->interval);
  fst_codec_size(codec, &output->count, FST_COUNT(output->values));
  FST_CODEC_ARRAY(codec, output->values, output->count);
}

static void pack(void *context, const fst_output *output) {
  parcel *step = context;
  fst_output copy = *output;
  code_output(&copy, &step->packed);
  step->count++;
}

static void unpack(const parcel *step, const fst_receiver *receiver) {
  fst_codec codec =
      fst_codec_loader(step->packed.output, step->packed.position);
  char parts[4][FST_NAME_SIZE];
  fst_output output = {.host = parts[0],
                       .instance = parts[1],
                       .type = parts[2],
                       .type_instance = parts[3]};
  for (size_t i = 0; i < step->count; i++) {
    code_output(&output, &codec);
    receiver->value(receiver->context, &output);
  }
}

static bool is_crowded(fst_outbox *outbox) {
  pthread_mutex_lock(&outbox->lock);
  bool crowded = outbox->bytes > MOST_BYTES / 2;
  pthread_mutex_unlock(&outbox->lock);
  return crowded;
}

/* A daemon that is stopping collects no more, and must not be kept waiting. */
static void wait_for_room(fst_outbox *outbox) {
  bool crowded = is_crowded(outbox);
  outbox->deserted &= crowded;
  for (; crowded && !outbox->deserted; crowded = is_crowded(outbox))
    outbox->deserted = !fst_bell_wait(&outbox->drained, 5 * FST_SECOND);
}

static parcel *make_parcel(fst_publisher *publisher, const fst_results *results,
                           const fst_drops *drops) {
  parcel *step = malloc(sizeof *step);
  if (!step)
    return NULL;
  *step = (parcel){.packed = fst_codec_saver(),
                   .time = results->frame->start + results->frame->step};
  if (fst_publish(publisher, results, drops, pack, step) < 0 ||
      step->packed.status) {
    free_parcel(step);
    return NULL;
  }
  return step;
}

void fst_outbox_post_values(fst_outbox *outbox, fst_publisher *publisher,
                            const fst_results *results,
                            const fst_drops *drops) {
  parcel *step = make_parcel(publisher, results, drops);
  if (!step) {
    outbox->dropped++;
    return;
  }
  if (outbox->config->synchronous)
    wait_for_room(outbox);
  pthread_mutex_lock(&outbox->lock);
  while (outbox->first && outbox->bytes > MOST_BYTES) {
    outbox->dropped += outbox->first->count;
    free_parcel(pop(outbox));
  }
  *(outbox->first ? &outbox->last->next : &outbox->first) = step;
  outbox->last = step;
  outbox->parcels++;
  outbox->bytes += step->packed.size;
  pthread_mutex_unlock(&outbox->lock);
}

int fst_outbox_hold_notice(fst_outbox *outbox, const fst_notice *notice) {
  pthread_mutex_lock(&outbox->lock);
  /* The oldest may be on its way out, so it is the one after that makes way. */
  if (outbox->notices.count == MOST_NOTICES) {
    fst_records_remove(&outbox->notices, 1);
    outbox->released -= outbox->released > 1;
    outbox->dropped++;
  }
  int status = fst_records_add(&outbox->notices, notice);
  outbox->notices_changed = true;
  pthread_mutex_unlock(&outbox->lock);
  return status;
}

bool fst_outbox_holds_notices(fst_outbox *outbox) {
  pthread_mutex_lock(&outbox->lock);
  bool holds = outbox->released < outbox->notices.count;
  pthread_mutex_unlock(&outbox->lock);
  return holds;
}

void fst_outbox_release_notices(fst_outbox *outbox) {
  pthread_mutex_lock(&outbox->lock);
  outbox->released = outbox->notices.count;
  pthread_mutex_unlock(&outbox->lock);
}

bool fst_outbox_notices_changed(fst_outbox *outbox) {
  pthread_mutex_lock(&outbox->lock);
  bool changed = outbox->notices_changed;
  outbox->notices_changed = false;
  pthread_mutex_unlock(&outbox->lock);
  return changed;
}

void fst_outbox_codec(fst_outbox *outbox, fst_codec *codec) {
  pthread_mutex_lock(&outbox->lock);
  if (codec->loading)
    fst_records_release(&outbox->notices);
  fst_records_codec(&outbox->notices, codec);
  if (codec->loading && codec->status)
    fst_records_release(&outbox->notices);
  pthread_mutex_unlock(&outbox->lock);
}

uint64_t fst_outbox_dropped(const fst_outbox *outbox) {
  return outbox->dropped;
}

/* collectd's write threads would reorder two steps that come at once, and RRD
 * refuses the older. So a few wait for the next call; a backlog cannot. */
static void drain_values(fst_outbox *outbox, const fst_receiver *receiver) {
  const fst_config *config = outbox->config;
  pthread_mutex_lock(&outbox->lock);
  size_t due = outbox->parcels;
  bool hurry = config->synchronous || due > FEW_PARCELS * config->fleet_count;
  fst_time time = outbox->first ? outbox->first->time : 0;
  while (due-- && outbox->first && (hurry || outbox->first->time <= time)) {
    parcel *step = pop(outbox);
    pthread_mutex_unlock(&outbox->lock);
    unpack(step, receiver);
    free_parcel(step);
    if (config->synchronous)
      fst_bell_ring(&outbox->drained);
    pthread_mutex_lock(&outbox->lock);
  }
  pthread_mutex_unlock(&outbox->lock);
}

static void drain_notices(fst_outbox *outbox, const fst_receiver *receiver) {
  pthread_mutex_lock(&outbox->lock);
  while (outbox->released) {
    fst_record record = outbox->notices.items[0];
    pthread_mutex_unlock(&outbox->lock);
    fst_notice notice = fst_record_notice(&record);
    receiver->notice(receiver->context, &notice);
    pthread_mutex_lock(&outbox->lock);
    fst_records_remove(&outbox->notices, 0);
    outbox->released--;
    outbox->notices_changed = true;
  }
  pthread_mutex_unlock(&outbox->lock);
}

void fst_outbox_drain(fst_outbox *outbox, const fst_receiver *receiver) {
  drain_values(outbox, receiver);
  drain_notices(outbox, receiver);
}
