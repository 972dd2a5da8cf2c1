#include "core/engine/warm_start.h"

#include "core/engine/parts.h"
#include "core/frame/framer.h"

#include <stdlib.h>

/* An SLO's training history is bounded, so older steps would only be dropped.
 */
enum { MOST_SLO_STEPS = 20000 };

#define SWAP(type, a, b)                                                       \
  do {                                                                         \
    type kept = (a);                                                           \
    (a) = (b);                                                                 \
    (b) = kept;                                                                \
  } while (0)

typedef struct {
  fst_job job;
  fst_fleet *live;  /* for `finish` alone */
  fst_fleet *pupil; /* its parts that are marked as warmed learn nothing */
  fst_history_reader read;
  fst_error error;
  fst_time states_span, slo_span;
} history_job;

typedef struct {
  fst_fleet *pupil;
  fst_framer *framer;
  bool for_states;
  fst_time first, end;
  const fst_cancel *cancel;
} lesson;

static int learn_frame(lesson *now, const fst_frame *frame) {
  fst_fleet *pupil = now->pupil;
  if (frame->start < pupil->relearned_since)
    return 0;
  now->first = now->end ? now->first : frame->start;
  now->end = frame->start + frame->step;
  if (now->for_states)
    return fst_states_step(pupil->states, frame, NAN, &(fst_state_reading){0});
  bool maintenance =
      fst_windows_cover(&pupil->config->maintenance, frame->start);
  int status = 0;
  for (size_t i = 0; i < pupil->config->slo_count && status >= 0; i++)
    if (!pupil->objectives[i].warmed)
      status = fst_objective_step(&pupil->objectives[i], frame, maintenance,
                                  &pupil->slo_results[i]);
  return status;
}

static int learn_frames(lesson *now) {
  const fst_frame *frame;
  int status;
  while ((status = fst_framer_next(now->framer, &frame)) == 1) {
    /* The models go on with the live frames, whose layouts count from 1 too. */
    fst_frame marked = *frame;
    marked.layout = ~frame->layout;
    status =
        fst_cancelled(now->cancel) ? -ECANCELED : learn_frame(now, &marked);
    if (status < 0)
      break;
  }
  return status;
}

static int take_batch(void *context, const fst_batch *batch) {
  lesson *now = context;
  fst_framer_add(now->framer, batch);
  return learn_frames(now);
}

/* States learn from any row at their own step. An SLO needs rows near the
 * fleet's step: averages over more hide the violations. */
static int read_pass(history_job *history, bool for_states,
                     const fst_cancel *cancel, fst_time *span) {
  const fst_fleet_config *config = history->pupil->config;
  fst_fleet_config framing = *config;
  framing.step = for_states ? config->states.step : config->step;
  lesson now = {.pupil = history->pupil,
                .framer = fst_framer_new(&framing, (fst_logger){0}),
                .for_states = for_states,
                .cancel = cancel};
  if (!now.framer)
    return fst_fail_memory(&history->error);
  fst_history_pass pass = {.config = config,
                           .span = for_states ? config->states.window
                                              : MOST_SLO_STEPS * config->step,
                           .coarsest = for_states ? 0 : 2 * config->step,
                           .fine_enough = framing.step,
                           .cancel = cancel,
                           .logger = history->pupil->logger,
                           .take = take_batch,
                           .context = &now};
  int status = history->read(&pass, &history->error);
  fst_framer_flush(now.framer);
  if (status >= 0)
    status = learn_frames(&now);
  fst_framer_free(now.framer);
  *span = now.end - now.first;
  return status;
}

static bool any_slo_learns(const fst_fleet *pupil) {
  for (size_t i = 0; i < pupil->config->slo_count; i++)
    if (!pupil->objectives[i].warmed)
      return true;
  return false;
}

static int run(fst_job *job, const fst_cancel *cancel) {
  history_job *history = (history_job *)job;
  fst_fleet *pupil = history->pupil;
  int status = 0;
  if (!pupil->states_warmed) {
    status = read_pass(history, true, cancel, &history->states_span);
    fst_states_request_training(pupil->states);
  }
  if (status >= 0 && any_slo_learns(pupil))
    status = read_pass(history, false, cancel, &history->slo_span);
  for (size_t i = 0; i < pupil->config->slo_count; i++)
    fst_slo_request_training(pupil->objectives[i].slo);
  return status < 0 ? status : fst_fleet_train(pupil, cancel);
}

static void hand_over(history_job *history) {
  fst_fleet *live = history->live;
  fst_fleet *pupil = history->pupil;
  if (history->states_span && !live->states_warmed) {
    /* Or the first state would wait for the end of the states' long step. */
    if (!fst_states_get_health(live->states).ready)
      fst_states_request_reading(pupil->states);
    SWAP(fst_states *, live->states, pupil->states);
  }
  live->states_warmed = true;
  for (size_t i = 0; i < live->config->slo_count; i++) {
    fst_objective *to = &live->objectives[i];
    fst_objective *from = &pupil->objectives[i];
    if (history->slo_span && !to->warmed) {
      SWAP(fst_slo *, to->slo, from->slo);
      SWAP(fst_causes *, to->causes, from->causes);
      SWAP(fst_slo_timeline, to->timeline, from->timeline);
    }
    to->warmed = true;
  }
}

static void note_spans(const history_job *history, char *note, size_t size) {
  const fst_fleet *pupil = history->pupil;
  if (history->states_span)
    fst_text_append(note, size, "states learned from %s",
                    fst_duration_text(history->states_span).text);
  else if (!pupil->states_warmed)
    fst_text_append(note, size, "states found no rows");
  if (!any_slo_learns(pupil))
    return;
  fst_word coarsest = fst_duration_text(2 * pupil->config->step);
  fst_text_append(note, size, "%s", *note ? "; " : "");
  if (history->slo_span)
    fst_text_append(note, size, "SLOs learned from %s, in rows of at most %s",
                    fst_duration_text(history->slo_span).text, coarsest.text);
  else
    fst_text_append(note, size, "SLOs found no rows of at most %s",
                    coarsest.text);
}

static void finish(fst_job *job, int status) {
  history_job *history = (history_job *)job;
  fst_fleet *live = history->live;
  char *note = live->history_note;
  note[0] = '\0';
  if (status >= 0) {
    note_spans(history, note, sizeof live->history_note);
    hand_over(history);
  } else if (status != -ECANCELED) {
    fst_text_append(note, sizeof live->history_note, "not used: %s",
                    status == -ENOMEM ? "out of memory"
                                      : history->error.message);
  }
  if (*note)
    fst_log(&live->logger, status < 0 ? FST_LOG_WARNING : FST_LOG_INFO,
            "fleet %s: History: %s", live->config->name, note);
  fst_fleet_free(history->pupil);
  free(history);
}

fst_job *fst_warm_start_job(fst_fleet *fleet, fst_history_reader read) {
  const fst_fleet_config *config = fleet->config;
  if (!config->history)
    fleet->history_note[0] = '\0';
  fst_fleet *pupil =
      config->history ? fst_fleet_new(config, fleet->logger) : NULL;
  if (!pupil)
    return NULL;
  pupil->relearned_since = fleet->relearned_since;
  fleet->states_warmed =
      !fleet->states || fst_states_get_health(fleet->states).ready;
  pupil->states_warmed = fleet->states_warmed;
  for (size_t i = 0; i < config->slo_count; i++) {
    fst_objective *objective = &fleet->objectives[i];
    objective->warmed |= fst_slo_get_health(objective->slo).ready;
    pupil->objectives[i].warmed = objective->warmed;
  }
  bool wanted = !pupil->states_warmed || any_slo_learns(pupil);
  history_job *history = wanted ? malloc(sizeof *history) : NULL;
  if (!history) {
    fst_fleet_free(pupil);
    return NULL;
  }
  *history = (history_job){
      .job = {run, finish}, .live = fleet, .pupil = pupil, .read = read};
  fleet->history_note[0] = '\0';
  fst_text_append(fleet->history_note, sizeof fleet->history_note, "reading %s",
                  config->history);
  return &history->job;
}
