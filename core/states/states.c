#include "core/states/states.h"

#include "core/base/array.h"
#include "core/states/build.h"
#include "core/states/describe.h"
#include "core/states/machine.h"
#include "core/states/outliers.h"
#include "core/states/state_ids.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_ROWS = 120, MOST_YOUNG_ROWS = 480, MOST_ROWS = 50000 };

/* If Rebuild is not set: this often while the fleet does enough that is new to
 * make a state of, and else after a quarter of the model's span. */
#define USUAL_REBUILD (6 * FST_HOUR)

struct fst_states {
  const fst_fleet_config *fleet;
  fst_feature_history *history;
  /* Until `history` is long enough, the same time in shorter steps. */
  fst_feature_history *young;
  fst_state_ids ids;
  fst_outliers outliers;
  fst_follower follower;
  fst_time since; /* the start of the present state */

  fst_time now;     /* the end of the last frame */
  fst_time started; /* `now` when the last rebuild was handed out */
  fst_time trained; /* the same for the model in use */
  bool requested;
  bool job_out;
  bool stale_job;   /* it learns from steps that were forgotten since */
  bool change_owed; /* a radical change that no reading has told yet */
  bool reading_owed;
  size_t unknown_steps; /* since the last rebuild was handed out */

  fst_state_outlook outlooks[FST_MOST_STATES];
  char change_text[200];
};

typedef struct {
  fst_job job;
  fst_states *owner;
  const fst_state_ids *ids; /* only `finish` changes it */
  fst_build_options options;
  fst_feature_history *history;
  bool provisional;
  fst_state_model *model;
  fst_succession succession;
} rebuild;

static const fst_state_model *model_of(const fst_states *states) {
  return states->ids.model_count ? states->ids.models[0] : NULL;
}

fst_states *fst_states_new(const fst_fleet_config *fleet) {
  fst_states *states = FST_ARRAY(fst_states, 1);
  if (!states)
    return NULL;
  states->fleet = fleet;
  states->history = fst_feature_history_new(fleet->states.step);
  if (states->history)
    return states;
  free(states);
  return NULL;
}

void fst_states_free(fst_states *states) {
  if (!states)
    return;
  fst_feature_history_free(states->history);
  fst_feature_history_free(states->young);
  fst_state_ids_release(&states->ids);
  free(states);
}

/* The first row of the window, which never has too few for a model. */
static size_t window_start(const fst_states *states) {
  if (states->fleet->whole_input)
    return 0;
  size_t rows = fst_feature_history_closed(states->history);
  size_t first = fst_feature_history_before(
      states->history, states->now - states->fleet->states.window);
  size_t count = FST_MAX(rows - FST_MIN(first, rows), (size_t)FIRST_ROWS);
  return rows - FST_MIN(rows, FST_MIN(count, (size_t)MOST_ROWS));
}

static void follow_row(fst_states *states, size_t row, const float *values) {
  fst_follower before = states->follower;
  size_t slot = fst_follow(&states->follower, model_of(states), values);
  if (!before.started || slot != before.slot)
    states->since = states->history->times[row];
}

static void follow_new_row(fst_states *states, size_t row) {
  float values[FST_MOST_FEATURES];
  fst_matrix one = {1, model_of(states)->feature_count, values};
  fst_state_model_read(model_of(states), states->history, row, &one);
  follow_row(states, row, values);
  if (!states->follower.slot && states->unknown_steps < UINT16_MAX)
    states->unknown_steps++;
}

/* Without memory for it, the follower starts at the next step instead. */
static void follow_from_start(fst_states *states) {
  states->follower = (fst_follower){0};
  fst_matrix rows;
  if (fst_state_model_read_all(model_of(states), states->history, &rows) < 0)
    return;
  for (size_t row = 0; row < fst_feature_history_closed(states->history); row++)
    follow_row(states, row, fst_matrix_row(&rows, row));
  free(rows.values);
}

static const char *tell_change(fst_states *states) {
  if (!states->change_owed)
    return NULL;
  const fst_state_ids *ids = &states->ids;
  const fst_succession *change = &ids->changes[ids->change_count - 1];
  states->change_owed = false;
  *states->change_text = '\0';
  fst_text_append(states->change_text, sizeof states->change_text,
                  "the states changed radically: the old model agrees %.0f%% "
                  "with the new one (usually %.0f%%), and %.0f%% of the "
                  "latest steps were of a new kind",
                  100 * change->agreement, 100 * change->usual,
                  100 * change->novel);
  return states->change_text;
}

static void forecast(const fst_states *states, double chances[FST_SLOTS]) {
  fst_time ahead = states->history->step / model_of(states)->step;
  fst_machine_forecast(model_of(states), &states->follower,
                       FST_MIN(ahead, (fst_time)MOST_YOUNG_ROWS), chances);
}

static fst_state_reading read_state(fst_states *states, size_t row) {
  const fst_state_model *model = model_of(states);
  const fst_state_names *names = &states->fleet->states.names;
  double chances[FST_SLOTS];
  forecast(states, chances);
  for (size_t slot = 1; slot <= model->state_count; slot++)
    states->outlooks[slot - 1] = (fst_state_outlook){
        model->states[slot].id, fst_state_model_name(model, slot, names),
        fst_machine_share(&model->machine, slot), chances[slot]};
  return (fst_state_reading){
      .start = states->history->times[row],
      .step = states->history->step,
      .state = model->states[states->follower.slot].id,
      .name = fst_state_model_name(model, states->follower.slot, names),
      .states = states->outlooks,
      .state_count = model->state_count,
      .radical_change = tell_change(states)};
}

static int add_to_young(fst_states *states, const fst_frame *frame,
                        double violated) {
  if (frame->step >= states->history->step || states->fleet->whole_input ||
      fst_feature_history_closed(states->history) >= FIRST_ROWS) {
    fst_feature_history_free(states->young);
    states->young = NULL;
    return 0;
  }
  if (!states->young && !(states->young = fst_feature_history_new(frame->step)))
    return -ENOMEM;
  if (states->young->rows >= MOST_YOUNG_ROWS)
    fst_feature_history_coarsen(states->young);
  states->young->frame_deviations = true; /* which its model does not use */
  return fst_feature_history_add(states->young, frame, NULL, violated);
}

/* Such as when only a probe that an SLO names has reported. */
static bool is_empty(const fst_frame *frame) {
  for (size_t i = 0; i < frame->metric_count; i++)
    if (frame->metrics[i].hosts)
      return false;
  return !frame->reporting && !fst_recently_silent(frame);
}

int fst_states_step(fst_states *states, const fst_frame *frame,
                    const fst_role_list *roles, double violated,
                    fst_state_reading *reading) {
  if (is_empty(frame))
    return 0;
  fst_feature_history *history = states->history;
  size_t most = states->fleet->states.most_rows;
  if (most && history->rows >= most && !history->open)
    fst_feature_history_coarsen(history);
  size_t outdated = window_start(states);
  if (outdated > history->rows / 32)
    fst_feature_history_drop(history, outdated);
  /* After the clock was set back, the rows from the frame's on are dropped. */
  size_t closed =
      FST_MIN(fst_feature_history_closed(history),
              fst_feature_history_before(
                  history, fst_time_floor(frame->start, history->step)));
  if (add_to_young(states, frame, violated) < 0 ||
      fst_feature_history_add(history, frame, roles, violated) < 0)
    return -ENOMEM;
  states->now = FST_MIN(frame->start + frame->step, FST_TIME_MAX);
  states->started = FST_MIN(states->started, states->now);
  bool owed = states->reading_owed && closed;
  states->reading_owed = false;
  if (fst_feature_history_closed(history) > closed)
    fst_outliers_add(&states->outliers, frame);
  else if (!owed)
    return 0;
  if (!model_of(states))
    return 0;
  /* After a gap, one frame ends both the row left open and its own. */
  for (; closed < fst_feature_history_closed(history); closed++)
    follow_new_row(states, closed);
  *reading = read_state(states, closed - 1);
  return 1;
}

static int run_rebuild(fst_job *job, const fst_cancel *cancel) {
  rebuild *work = (rebuild *)job;
  uint8_t *clusters = FST_ARRAY(uint8_t, work->history->rows);
  if (!clusters)
    return -ENOMEM;
  work->options.cancel = cancel;
  int status = fst_state_model_build(work->history, &work->options,
                                     &work->model, clusters);
  if (!status) {
    work->model->provisional = work->provisional;
    status = fst_state_ids_match(work->ids, work->model, work->history,
                                 clusters, &work->succession);
  }
  free(clusters);
  return status;
}

static void finish_rebuild(fst_job *job, int status) {
  rebuild *work = (rebuild *)job;
  fst_states *states = work->owner;
  if (status || states->stale_job) {
    fst_state_model_free(work->model);
    states->requested |= status == -ECANCELED;
  } else {
    states->change_owed |=
        fst_state_ids_adopt(&states->ids, work->model, &work->succession);
    states->trained = states->started;
    follow_from_start(states);
  }
  states->job_out = states->stale_job = false;
  fst_feature_history_free(work->history);
  free(work);
}

/* The history to learn from, or NULL if there is too little. */
static const fst_feature_history *ripe_history(const fst_states *states) {
  size_t rows = fst_feature_history_closed(states->history);
  if (states->fleet->whole_input)
    return states->requested && rows >= FST_LEAST_STATE_STEPS ? states->history
                                                              : NULL;
  if (rows >= FIRST_ROWS)
    return states->history;
  /* A real model that has lost its history beats a provisional one. */
  if (model_of(states) && !model_of(states)->provisional && !states->requested)
    return NULL;
  return states->young &&
                 fst_feature_history_closed(states->young) >= FIRST_ROWS
             ? states->young
             : NULL;
}

static bool is_due(const fst_states *states,
                   const fst_feature_history *source) {
  const fst_state_model *model = model_of(states);
  fst_time period = states->fleet->states.rebuild;
  if (states->requested || !states->started)
    return true;
  /* A model of a short history is soon out of date. */
  fst_time span = model ? model->to - model->from : FIRST_ROWS * source->step;
  bool is_new = (fst_time)states->unknown_steps > span / source->step / 200;
  if (period < 0)
    period = is_new ? USUAL_REBUILD : FST_MAX(USUAL_REBUILD, span / 4);
  return states->now - states->started >= FST_MIN(period, span / 2);
}

fst_job *fst_states_take_job(fst_states *states) {
  const fst_feature_history *source = ripe_history(states);
  if (states->job_out || !source || !is_due(states, source))
    return NULL;
  size_t first = source == states->young ? 0 : window_start(states);
  rebuild *work = FST_ARRAY(rebuild, 1);
  fst_feature_history *copy = fst_feature_history_copy(
      source, first, fst_feature_history_closed(source) - first);
  if (!work || !copy) {
    free(work);
    fst_feature_history_free(copy);
    return NULL;
  }
  /* Deviations over short steps say little of those over the states' steps. */
  for (size_t t = 0; source == states->young && t < copy->series_count; t++)
    for (size_t row = 0; row < copy->rows; row++)
      copy->series[t].columns[FST_MEASURE_DEVIATION].values[row] = NAN;
  *work = (rebuild){.job = {run_rebuild, finish_rebuild},
                    .owner = states,
                    .ids = &states->ids,
                    .options = {.stress = states->fleet->states.stress,
                                .seed = states->fleet->seed,
                                .last = model_of(states)},
                    .history = copy,
                    .provisional = source == states->young};
  states->started = states->now;
  states->requested = false;
  states->unknown_steps = 0;
  states->job_out = true;
  return &work->job;
}

void fst_states_request_training(fst_states *states) {
  states->requested = true;
}

const fst_feature_history *fst_states_end_history(fst_states *states) {
  states->history->open = false;
  return states->history;
}

const fst_outliers *fst_states_outliers(const fst_states *states) {
  return &states->outliers;
}

void fst_states_request_reading(fst_states *states) {
  states->reading_owed = true;
}

void fst_states_relearn(fst_states *states, fst_time since) {
  fst_feature_history_drop(states->history,
                           fst_feature_history_before(states->history, since));
  if (states->young)
    fst_feature_history_drop(states->young,
                             fst_feature_history_before(states->young, since));
  states->stale_job = states->job_out;
  states->requested = true;
}

fst_states_health fst_states_get_health(const fst_states *states) {
  const fst_state_model *model = model_of(states);
  if (model)
    return (fst_states_health){
        .ready = true, .trained = states->trained, .accuracy = model->accuracy};
  fst_states_health health = {.accuracy = NAN};
  size_t rows = fst_feature_history_closed(states->young ? states->young
                                                         : states->history);
  if (states->fleet->whole_input)
    fst_text_append(health.waiting, sizeof health.waiting,
                    "%d steps (the input has %zu)", FST_LEAST_STATE_STEPS,
                    rows);
  else if (ripe_history(states))
    fst_text_append(health.waiting, sizeof health.waiting,
                    "the first model, which is being built");
  else
    fst_text_append(health.waiting, sizeof health.waiting,
                    "%d steps of history (%zu so far)", FIRST_ROWS, rows);
  return health;
}

static void describe_present(const fst_states *states, fst_json *json) {
  const fst_state_model *model = model_of(states);
  size_t slot = states->follower.slot;
  fst_json_number(json, "state", model->states[slot].id);
  fst_json_string(
      json, "name",
      fst_state_model_name(model, slot, &states->fleet->states.names));
  fst_json_number(json, "since", fst_seconds(states->since));
  double chances[FST_SLOTS];
  forecast(states, chances);
  fst_json_array(json, "next");
  for (size_t to = 0; to <= model->state_count; to++) {
    fst_json_object(json, NULL);
    fst_json_number(json, "state", model->states[to].id);
    fst_json_rounded(json, "probability", chances[to], 4);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

void fst_states_describe(const fst_states *states, fst_json *json,
                         bool timeline) {
  const fst_state_model *model = model_of(states);
  if (states->follower.started)
    describe_present(states, json);
  fst_outliers_describe(&states->outliers, json);
  if (!model)
    return;
  fst_state_model_describe(model, &states->fleet->states.names, json);
  fst_state_ids_describe(&states->ids, json);
  uint8_t *slots = timeline ? fst_follow_history(model, states->history) : NULL;
  if (slots)
    fst_state_model_describe_steps(model, states->history, slots, json);
  free(slots);
}

static void history_codec(fst_codec *codec, fst_feature_history **history) {
  bool present = *history != NULL;
  fst_codec_bool(codec, &present);
  if (present)
    fst_feature_history_codec(codec, history);
}

/* Steps of another length cannot be mixed with new ones. The model still
 * answers until there are enough of those, and passes its numbers on. */
static void adopt_histories(fst_states *states, fst_feature_history *history,
                            fst_feature_history *young) {
  if (history && history->step == states->history->step) {
    fst_feature_history *empty = states->history;
    states->history = history;
    history = empty;
  }
  fst_feature_history_free(history);
  if (young && young->step % states->fleet->step == 0)
    states->young = young;
  else
    fst_feature_history_free(young);
}

void fst_states_codec(fst_states *states, fst_codec *codec) {
  fst_feature_history *history = codec->loading ? NULL : states->history;
  fst_feature_history *young = states->young;
  history_codec(codec, &history);
  history_codec(codec, &young);
  if (codec->loading)
    adopt_histories(states, history, young);
  fst_state_ids_codec(codec, &states->ids);
  fst_outliers_codec(codec, &states->outliers);
  fst_codec_time(codec, &states->since);
  fst_codec_time(codec, &states->now);
  fst_codec_time(codec, &states->started);
  fst_codec_time(codec, &states->trained);
  bool requested = states->requested || states->job_out;
  fst_codec_bool(codec, &requested);
  if (codec->loading)
    states->requested = requested;
  fst_codec_bool(codec, &states->change_owed);
  if (codec->version >= 2)
    fst_codec_size(codec, &states->unknown_steps, UINT16_MAX);
  fst_codec_require(codec, states->ids.change_count >= states->change_owed);
  if (!codec->status && model_of(states))
    fst_follower_codec(codec, &states->follower, model_of(states));
}
