#include "core/engine/warm_start.h"

#include "core/base/array.h"
#include "core/codec/section.h"
#include "core/engine/parts.h"
#include "core/frame/framer.h"

#include <stdlib.h>
#include <string.h>

/* An SLO's training history is bounded, so older steps would only be dropped.
 */
enum { MOST_SLO_STEPS = 20000 };

typedef struct {
  fst_job job;
  fst_fleet *live; /* for `finish` alone */
  fst_fleet *past; /* learns from History */
  unsigned wanted; /* its stages that have something to learn */
  fst_logger logger;
  fst_history_reader read;
  fst_error error;
  fst_time states_span, slo_span;
} history_job;

typedef struct {
  fst_fleet *past;
  fst_framer *framer;
  fst_time first, end;
  const fst_cancel *cancel;
} history_run;

static int learn_frames(history_run *run) {
  const fst_frame *frame;
  int status;
  while ((status = fst_framer_next(run->framer, &frame)) == 1) {
    if (fst_cancelled(run->cancel))
      return -ECANCELED;
    if (frame->start < run->past->relearned_since)
      continue;
    run->first = run->end ? run->first : frame->start;
    run->end = frame->start + frame->step;
    /* Each pass and the live frames count their layouts from 1. */
    fst_frame marked = *frame;
    marked.layout |= (uint64_t)run->past->stages << 60;
    if ((status = fst_fleet_step(run->past, &marked, &(fst_sink){0})) < 0)
      break;
  }
  return status;
}

static int take_batch(void *context, const fst_batch *batch) {
  history_run *run = context;
  fst_framer_add(run->framer, batch);
  return learn_frames(run);
}

/* States and findings learn from any row, at the states' step. An SLO needs
 * rows near the fleet's step: averages over more hide the violations. */
static int read_pass(history_job *history, unsigned stages,
                     const fst_cancel *cancel, fst_time *span) {
  history->past->stages = stages & history->wanted;
  if (!history->past->stages)
    return 0;
  const fst_fleet_config *config = history->past->config;
  bool fine = stages == FST_STAGE_SLOS;
  fst_fleet_config framing = *config;
  framing.step = fine ? config->step : config->states.step;
  history_run run = {.past = history->past,
                     .framer = fst_framer_new(&framing, (fst_logger){0}),
                     .cancel = cancel};
  if (!run.framer)
    return fst_fail_memory(&history->error);
  fst_history_pass pass = {.config = config,
                           .span = fine ? MOST_SLO_STEPS * config->step
                                        : config->states.window,
                           .coarsest = fine ? 2 * config->step : 0,
                           .fine_enough = framing.step,
                           .cancel = cancel,
                           .logger = history->logger,
                           .take = take_batch,
                           .context = &run};
  int status = history->read(&pass, &history->error);
  fst_framer_flush(run.framer);
  if (status >= 0)
    status = learn_frames(&run);
  fst_framer_free(run.framer);
  *span = run.end - run.first;
  return status;
}

static int run(fst_job *job, const fst_cancel *cancel) {
  history_job *history = (history_job *)job;
  fst_fleet *past = history->past;
  int status = read_pass(history, FST_STAGE_STATES | FST_STAGE_FINDINGS, cancel,
                         &history->states_span);
  if (history->wanted & FST_STAGE_STATES)
    fst_states_request_training(past->states);
  if (status >= 0)
    status = read_pass(history, FST_STAGE_SLOS, cancel, &history->slo_span);
  for (size_t i = 0; i < past->objective_count; i++)
    fst_slo_request_training(past->objectives[i]->slo);
  return status < 0 ? status : fst_fleet_train(past, cancel);
}

/* By way of the stored form, as each instance has settings of its own. */
static void copy_slo(fst_fleet *live, fst_objective *to, fst_objective *from) {
  fst_codec saver = fst_codec_saver();
  FST_GROUP(&saver, "slo", fst_objective_models_codec(from, &saver));
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  if (!saver.status && fst_objective_renew(live, to) == 0)
    FST_GROUP(&loader, "slo", fst_objective_models_codec(to, &loader));
  if (loader.status)
    fst_objective_renew(live, to);
  free(saver.output);
}

static void hand_over_slos(fst_fleet *live, fst_fleet *past) {
  bool any = false;
  for (size_t i = 0; i < past->objective_count; i++) {
    fst_objective *from = past->objectives[i], *to = NULL;
    if (!from->instance)
      to = fst_objective_find(live, from->config->name);
    else if (from->matched == past->now)
      fst_templates_instance(live, from->instance->template->name,
                             from->instance->group, &to);
    if (to && !to->warmed) {
      copy_slo(live, to, from);
      any = true;
    }
  }
  if (any) {
    FST_SWAP(live->baseline, past->baseline);
    FST_SWAP(live->inputs, past->inputs);
  }
}

static void hand_over(history_job *history) {
  fst_fleet *live = history->live, *past = history->past;
  if (history->states_span && !live->states_warmed) {
    /* Or the first state would wait for the end of the states' long step. */
    if (!fst_states_get_health(live->states).ready)
      fst_states_request_reading(past->states);
    FST_SWAP(live->states, past->states);
  }
  if (history->states_span && !live->findings_warmed)
    fst_findings_adopt(live->findings, past->findings);
  if (history->slo_span)
    hand_over_slos(live, past);
  fst_tracker_adopt(live->tracker, past->tracker);
  for (size_t i = 0; i < live->objective_count; i++)
    live->objectives[i]->warmed = true;
  live->warmed_templates = fst_templates_digest(live->config);
  live->states_warmed = live->findings_warmed = true;
}

static void note_spans(const history_job *history, char *note, size_t size) {
  const char *who = history->wanted & FST_STAGE_STATES ? "states" : "findings";
  if (history->states_span)
    fst_text_append(note, size, "%s learned from %s", who,
                    fst_duration_text(history->states_span).text);
  else if (history->wanted & ~FST_STAGE_SLOS)
    fst_text_append(note, size, "%s found no rows", who);
  if (!(history->wanted & FST_STAGE_SLOS))
    return;
  fst_word coarsest = fst_duration_text(2 * history->past->config->step);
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
  fst_fleet_free(history->past);
  free(history);
}

static unsigned stages_to_warm(fst_fleet *fleet) {
  fleet->states_warmed =
      !fleet->states || fst_states_get_health(fleet->states).ready;
  uint32_t templates = fst_templates_digest(fleet->config);
  bool slos = templates && templates != fleet->warmed_templates;
  for (size_t i = 0; i < fleet->objective_count; i++) {
    fst_objective *objective = fleet->objectives[i];
    objective->warmed |= fst_slo_get_health(objective->slo).trained > 0;
    slos |= !objective->warmed && !objective->instance;
  }
  bool findings = fleet->config->findings.enable && !fleet->findings_warmed;
  fleet->findings_warmed = !findings;
  return (slos ? FST_STAGE_SLOS : 0) | (findings ? FST_STAGE_FINDINGS : 0) |
         (fleet->states_warmed ? 0 : FST_STAGE_STATES);
}

fst_job *fst_warm_start_job(fst_fleet *fleet, fst_history_reader read) {
  const fst_fleet_config *config = fleet->config;
  if (!fst_fleet_config_has_history(config)) {
    fleet->history_note[0] = '\0';
    return NULL;
  }
  unsigned wanted = stages_to_warm(fleet);
  history_job *history = wanted ? malloc(sizeof *history) : NULL;
  fst_fleet *past = history ? fst_fleet_new(config, (fst_logger){0}) : NULL;
  if (!past) {
    free(history);
    return NULL;
  }
  past->relearned_since = fleet->relearned_since;
  fst_fleet_defer_training(past);
  for (size_t i = past->objective_count; i-- > 0;)
    if (fleet->objectives[i]->warmed)
      fst_objective_remove(past, i);
  *history = (history_job){.job = {run, finish},
                           .live = fleet,
                           .past = past,
                           .wanted = wanted,
                           .logger = fleet->logger,
                           .read = read};
  /* An address may hold a password. */
  bool is_path = config->history && !strstr(config->history, "://");
  fleet->history_note[0] = '\0';
  fst_text_append(fleet->history_note, sizeof fleet->history_note, "reading %s",
                  is_path ? config->history : "from the server");
  return &history->job;
}
