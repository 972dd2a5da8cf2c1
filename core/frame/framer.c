#include "core/frame/framer.h"

#include "core/frame/assembly.h"
#include "core/frame/attendance.h"
#include "core/ingest/roster_log.h"
#include "core/ingest/skew.h"

#include <stdlib.h>

/* Steps keep the full wait for so long after a hurried one missed a value. */
enum { PATIENT_STEPS = 1000 };

/* By the server's clock. */
typedef enum { PAST, PRESENT, FUTURE } era;

struct fst_framer {
  fst_roster roster;
  fst_assembly assembly;
  fst_attendance attendance;
  uint32_t *slots;
  size_t slot_capacity;
  fst_time *times;
  size_t time_capacity;
  fst_time promised;      /* by a reader: nothing older will come */
  fst_time flushed;       /* steps that end by then are due */
  fst_time settled_until; /* past closed_until if the open step has begun */
  size_t steps;           /* closed since the start */
  fst_time closed_at;     /* steady: when the last step closed, or 0 */
  fst_time hurried;       /* the end of the last step that closed as overdue */
  size_t patient_until;   /* in `steps` */
  era reached; /* the latest of any step, since the clocks were last set back */
  fst_time sampled_at; /* steady: when a step with a sample last closed, or 0 */
  const fst_batch *lent; /* the last batch, if it was lent */
  size_t lent_clearings;
  size_t lent_left; /* its samples that are yet to be added */
};

fst_framer *fst_framer_new(const fst_fleet_config *config, fst_logger logger) {
  fst_framer *framer = calloc(1, sizeof *framer);
  if (framer && fst_roster_init(&framer->roster, config, logger) < 0) {
    fst_framer_free(framer);
    return NULL;
  }
  if (framer)
    fst_attendance_init(&framer->attendance, config);
  return framer;
}

void fst_framer_free(fst_framer *framer) {
  if (!framer)
    return;
  fst_roster_release(&framer->roster);
  fst_assembly_release(&framer->assembly);
  fst_attendance_release(&framer->attendance);
  free(framer->slots);
  free(framer->times);
  free(framer);
}

void fst_framer_add(fst_framer *framer, const fst_batch *batch) {
  framer->lent = NULL;
  if (batch->count && fst_roster_begin(&framer->roster, batch, false))
    fst_roster_add(&framer->roster, batch, &(size_t){0}, NULL);
  /* A site's values are dated a step later than what they describe. */
  const fst_fleet_config *config = framer->roster.config;
  fst_time margin = config->merge.count ? config->step : 0;
  framer->promised = FST_MAX(framer->promised, batch->complete_until - margin);
}

static bool is_in_order(const fst_batch *batch) {
  fst_time last = INT64_MIN;
  for (size_t i = 0; i < batch->count; last = batch->samples[i++].time)
    if (batch->samples[i].time < last)
      return false;
  return true;
}

void fst_framer_lend(fst_framer *framer, const fst_batch *batch) {
  if (!batch->count || !batch->complete_until ||
      framer->roster.config->merge.count || !is_in_order(batch)) {
    fst_framer_add(framer, batch);
    return;
  }
  framer->roster.renumbered |=
      batch != framer->lent || batch->clearings != framer->lent_clearings;
  framer->lent = batch;
  framer->lent_clearings = batch->clearings;
  framer->lent_left = batch->count;
}

/* The start of the next step with anything in it, or -1. */
static fst_time open_step(const fst_framer *framer) {
  const fst_roster *roster = &framer->roster;
  fst_time step = roster->config->step;
  if (framer->settled_until > roster->clock.closed_until)
    return fst_time_floor(framer->settled_until, step);
  if (framer->assembly.held_until >= roster->clock.closed_until + step)
    return roster->clock.closed_until;
  fst_time earliest = INT64_MAX;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    if (!roster->senders[i])
      continue;
    fst_queue *queue = &roster->senders[i]->queue;
    fst_queue_sort(queue);
    size_t at = 0;
    while (at < queue->length &&
           (fst_time)fst_queue_at(queue, at)->time < roster->clock.closed_until)
      at++;
    if (at < queue->length)
      earliest = FST_MIN(earliest, (fst_time)fst_queue_at(queue, at)->time);
  }
  return earliest == INT64_MAX ? -1 : fst_time_floor(earliest, step);
}

static bool all_moved_past(const fst_framer *framer,
                           const fst_settling *settling) {
  const fst_roster *roster = &framer->roster;
  fst_time end = settling->start + settling->step;
  if (roster->clock.now < end || framer->assembly.held_until < end)
    return false;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    fst_sender *sender = roster->senders[i];
    if (!sender || sender->moved_past == end)
      continue;
    if (!fst_series_moved_past(&sender->series, &sender->queue, settling))
      return false;
    sender->moved_past = end;
  }
  return true;
}

static void settle(fst_framer *framer, const fst_settling *settling,
                   fst_time until) {
  fst_roster *roster = &framer->roster;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    fst_sender *sender = roster->senders[i];
    if (!sender || !sender->queue.length)
      continue;
    const fst_sender *next =
        roster->senders[FST_MIN(i + 1, fst_roster_end(roster) - 1)];
    next = next ? next : sender;
    roster->queued -= fst_series_settle(
        &sender->series, &sender->queue, settling, until,
        (fst_upcoming){next->series.items, next->queue.length
                                               ? fst_queue_at(&next->queue, 0)
                                               : NULL});
    if (sender->series.late && !sender->silent &&
        framer->hurried >= settling->start)
      framer->patient_until = framer->steps + PATIENT_STEPS;
    sender->late_steps += sender->series.late > 0;
    if (sender->series.late)
      fst_roster_note_late(roster, sender);
    sender->series.late = 0;
  }
}

static void remove_sender(fst_framer *framer, size_t number) {
  framer->assembly.hosts_changed |= framer->roster.senders[number]->listed;
  fst_roster_remove(&framer->roster, number);
}

static void remove_retired(void *context, const char *name) {
  fst_framer *framer = context;
  int number = fst_names_find(framer->roster.names, name);
  if (number >= 0)
    remove_sender(framer, number);
}

static void forget(fst_framer *framer, fst_time start) {
  fst_roster *roster = &framer->roster;
  fst_time before = start - roster->config->forget;
  bool any_expired = framer->assembly.first_expiry < before;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    fst_sender *sender = roster->senders[i];
    if (!sender)
      continue;
    sender->seen = FST_MIN(sender->seen, start);
    if (any_expired)
      fst_series_forget(&sender->series, &roster->catalog, before);
    if (sender->series.count || sender->queue.length)
      continue;
    /* One with a wrong clock stays while it sends, so it is named only once. */
    if (sender->seen < before &&
        (sender->newest < before || sender->skew == FST_AHEAD))
      remove_sender(framer, i);
  }
  if (framer->steps % 16 == 0)
    roster->renumbered |=
        fst_catalog_sweep(&roster->catalog, before - roster->clock.tolerance);
}

/* collectd expires our own values after two steps, so a host that stops must
 * not hold one up for the whole of Lateness. Later steps make up the wait. */
static bool is_overdue(const fst_framer *framer, fst_time end) {
  const fst_clock *clock = &framer->roster.clock;
  fst_time step = clock->config->step;
  fst_time waited = clock->steady - framer->closed_at;
  return clock->config->lateness < 0 && framer->closed_at &&
         clock->front >= end && waited >= step + step / 3 && waited < 3 * step;
}

/* No more samples are expected before this. */
static fst_time complete_until(const fst_framer *framer) {
  const fst_clock *clock = &framer->roster.clock;
  return clock->waiting
             ? 0
             : FST_MAX(framer->promised, clock->now - clock->lateness);
}

static bool is_due(fst_framer *framer, const fst_settling *settling) {
  fst_time end = settling->start + settling->step;
  bool overdue = is_overdue(framer, end) && !framer->roster.clock.waiting;
  if (FST_MAX(complete_until(framer), framer->flushed) >= end ||
      ((framer->steps >= framer->patient_until || overdue) &&
       all_moved_past(framer, settling)))
    return true;
  if (overdue)
    framer->hurried = end;
  return overdue;
}

/* Adds the lent samples of the first step with anything in it, or all the rest
 * if that step is not complete yet. */
static void add_lent(fst_framer *framer, fst_settling *open) {
  fst_roster *roster = &framer->roster;
  const fst_batch *batch = framer->lent;
  size_t next = fst_roster_begin(roster, batch, true)
                    ? batch->count - framer->lent_left
                    : batch->count;
  while (next < batch->count) {
    fst_time first =
        FST_MAX(fst_time_floor(batch->samples[next].time, open->step),
                roster->clock.closed_until);
    open->start = open->start < 0 ? first : FST_MIN(open->start, first);
    bool complete = open->start + open->step <= batch->complete_until;
    if (fst_roster_add(roster, batch, &next, complete ? open : NULL))
      framer->settled_until = FST_MAX(framer->settled_until, open->start + 1);
    fst_time added_until = open->start;
    open->start = open_step(framer);
    if (open->start >= 0 && open->start <= added_until)
      break;
  }
  framer->lent_left = batch->count - next;
  fst_time promise = batch->complete_until;
  if (framer->lent_left)
    promise = FST_MIN(promise, batch->samples[next].time);
  framer->promised = FST_MAX(framer->promised, promise);
}

static bool has_sample(const fst_frame *frame) {
  for (size_t i = 0; i < frame->host_count; i++)
    if (frame->details[i].heard >= frame->start)
      return true;
  return false;
}

/* Once the fleet has been in the present, a gap is an outage, however late the
 * steps before it have closed. */
static fst_time find_leap(fst_framer *framer, const fst_frame *frame) {
  const fst_clock *clock = &framer->roster.clock;
  fst_time gap = clock->closed_until ? frame->start - clock->closed_until : 0;
  if (!clock->wall || (!gap && !has_sample(frame)))
    return 0;
  fst_time lead = frame->start + frame->step - clock->wall;
  era now = lead > clock->tolerance     ? FUTURE
            : lead >= -clock->tolerance ? PRESENT
                                        : PAST;
  fst_time real = framer->sampled_at ? clock->steady - framer->sampled_at : 0;
  fst_time leap = now > framer->reached ? FST_MAX(gap - real, 0) : 0;
  framer->reached = FST_MAX(framer->reached, now);
  framer->sampled_at = clock->steady;
  return fst_time_floor(leap, frame->step);
}

int fst_framer_next(fst_framer *framer, const fst_frame **frame) {
  fst_roster *roster = &framer->roster;
  size_t meanings = fst_names_end(roster->catalog.names) + 1;
  /* Lent samples may bring new ones, each with a twin. */
  meanings += framer->lent_left ? 2 * fst_names_end(framer->lent->series) : 0;
  if (fst_roster_vote(roster) < 0 ||
      FST_RESERVE(framer->slots, framer->slot_capacity, meanings) < 0 ||
      FST_RESERVE(framer->times, framer->time_capacity, meanings) < 0)
    return -ENOMEM;
  fst_attendance_take_retired(&framer->attendance, remove_retired, framer);
  fst_settling settling = {&roster->catalog,  &roster->drops,
                           open_step(framer), roster->config->step,
                           framer->slots,     framer->times};
  if (framer->lent_left)
    add_lent(framer, &settling);
  if (settling.start < 0)
    return 0;
  if (!is_due(framer, &settling)) {
    /* Part by part, so that the step's samples need not all be kept. */
    fst_time complete = complete_until(framer);
    fst_time stride = framer->promised
                          ? 1
                          : FST_MIN(roster->clock.lateness, settling.step / 4);
    if (complete >= FST_MAX(framer->settled_until, settling.start) + stride) {
      settle(framer, &settling, complete);
      framer->settled_until = complete;
    }
    return 0;
  }

  fst_time end = settling.start + settling.step;
  settle(framer, &settling, end);
  framer->settled_until = end - 1;
  forget(framer, settling.start);
  if (fst_assemble(&framer->assembly, roster, &settling) < 0)
    return -ENOMEM;
  framer->assembly.frame.leap = find_leap(framer, &framer->assembly.frame);
  roster->clock.closed_until = framer->settled_until = end;
  framer->closed_at = roster->clock.steady;
  if (fst_attendance_step(&framer->attendance, &framer->assembly.frame) < 0)
    return -ENOMEM;
  framer->steps++;
  fst_roster_log_step(roster);
  *frame = &framer->assembly.frame;
  return 1;
}

void fst_framer_flush(fst_framer *framer) {
  fst_roster *roster = &framer->roster;
  roster->unvoted |=
      fst_clock_trust_strays(&roster->clock, fst_roster_senders(roster));
  if (fst_roster_vote(roster) < 0)
    return;
  fst_time newest = -1;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    const fst_sender *sender = roster->senders[i];
    if (sender && sender->skew == FST_TRUSTED)
      newest = FST_MAX(newest, sender->newest);
  }
  /* A host that is a little ahead must not make the others late. */
  if (roster->clock.now)
    newest = FST_MIN(newest, roster->clock.now);
  if (newest >= 0)
    framer->flushed =
        fst_time_floor(newest, roster->config->step) + roster->config->step;
}

/* Forgets the fleet's time and the open steps. */
static void restart(fst_framer *framer) {
  fst_roster *roster = &framer->roster;
  for (size_t i = 0; i < fst_roster_end(roster); i++)
    if (roster->senders[i])
      fst_roster_remove(roster, i);
  fst_catalog_sweep(&roster->catalog, INT64_MAX);
  roster->clock.now = roster->clock.front = roster->clock.closed_until = 0;
  framer->reached = PAST;
  framer->closed_at = framer->hurried = 0;
  framer->promised = framer->flushed = framer->settled_until = 0;
  framer->assembly.held_until = 0;
  framer->assembly.hosts_changed = true;
}

void fst_framer_tick(fst_framer *framer, fst_time wall, fst_time steady) {
  fst_roster *roster = &framer->roster;
  fst_clock *clock = &roster->clock;
  fst_clock_tick(clock, wall, steady);
  roster->unvoted = true;
  if (fst_roster_vote(roster) < 0)
    return;
  if (fst_roster_is_crowded(roster))
    clock->waiting = false;
  if (steady - clock->arrived > clock->lateness && !clock->waiting)
    fst_framer_flush(framer);
  if (!fst_skew_was_set_back(clock, fst_roster_senders(roster)))
    return;
  fst_log(&roster->logger, FST_LOG_WARNING,
          "fleet %s had reached %s, but its clocks were set back; following "
          "them",
          roster->config->name, fst_time_text(roster->clock.closed_until).text);
  restart(framer);
}

fst_time fst_framer_quiet_for(const fst_framer *framer) {
  return framer->roster.clock.steady - framer->roster.clock.heard;
}

int fst_framer_retire(fst_framer *framer, const char *name) {
  int status = fst_attendance_retire(&framer->attendance, name);
  fst_attendance_take_retired(&framer->attendance, remove_retired, framer);
  return status;
}

size_t fst_framer_absences(const fst_framer *framer,
                           const fst_absence **absences) {
  *absences = framer->attendance.absences;
  return framer->attendance.absence_count;
}

void fst_framer_check_patterns(const fst_framer *framer) {
  fst_roster_log_end(&framer->roster);
}

fst_time fst_framer_lateness(const fst_framer *framer) {
  return framer->roster.clock.lateness;
}

fst_time fst_framer_closed_until(const fst_framer *framer) {
  return framer->roster.clock.closed_until;
}

void fst_framer_skip_to(fst_framer *framer, fst_time time) {
  fst_roster *roster = &framer->roster;
  time = fst_time_floor(time, roster->config->step);
  if (time <= roster->clock.closed_until)
    return;
  roster->clock.closed_until = framer->settled_until = time;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    fst_sender *sender = roster->senders[i];
    for (size_t j = 0; sender && j < sender->series.count; j++)
      sender->series.items[j].count = 0;
  }
}

const fst_drops *fst_framer_drops(const fst_framer *framer) {
  return &framer->roster.drops;
}

static bool is_counted(void *roster, const char *name) {
  return fst_roster_counts(roster, name);
}

void fst_framer_codec(fst_framer *framer, fst_codec *codec) {
  fst_roster *roster = &framer->roster;
  size_t reached = codec->loading ? PRESENT : framer->reached;
  if (codec->version >= 2) {
    fst_attendance_codec(&framer->attendance, codec, is_counted, roster);
    fst_codec_size(codec, &reached, FUTURE);
  }
  framer->reached = reached;
  fst_time step = roster->config->step;
  fst_codec_time(codec, &step);
  if (step != roster->config->step) {
    /* The open steps are of no use, but published times must go on rising. */
    fst_time closed = 0;
    fst_codec_time(codec, &closed);
    roster->clock.closed_until = fst_time_floor(closed, roster->config->step);
    return;
  }
  fst_roster_codec(roster, codec);
  fst_codec_time(codec, &framer->settled_until);
  fst_codec_time(codec, &framer->assembly.held_until);
  fst_codec_require(codec, roster->clock.closed_until % step == 0);
}
