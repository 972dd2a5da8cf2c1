#include "core/slo/label.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OFFENDERS = 1000, HOSTS_NAMED = 3 };

struct fst_labeller {
  const fst_fleet_config *fleet;
  const fst_slo_config *config;
  fst_measurer measure;
  fst_error_budget_rules rules;
  double sign; /* -1 if the limit is a minimum, and otherwise 1 */
  bool by_burn;

  bool maintenance;
  fst_time end;    /* of the last frame; 0 after a start */
  fst_time outage; /* before that frame */
  /* Under Scope "fleet": the hosts that were past the limit in a violation, and
   * have not been seen within it since. */
  fst_names *offenders;
  fst_time violated; /* the end of the last violating step */
  char unmatched[400], invalid[160], vanished[120];
};

bool fst_alerts_by_burn(const fst_slo_config *config) {
  return fst_slo_config_is_ratio(config) && isnan(config->max) &&
         isnan(config->min) && isnan(config->percentile);
}

double fst_fixed_limit(const fst_slo_config *config) {
  if (fst_alerts_by_burn(config))
    return FST_FAST_BURN * (100 - config->target) / 100;
  return isnan(config->min) ? config->max : config->min;
}

/* A quorum's hosts add nothing when they are silent, even if all of them are.
 */
static bool is_quorum(const fst_slo_config *config) {
  return (config->statistic.is_sum || config->statistic.is_count) &&
         config->min > 0 && !fst_slo_config_is_ratio(config);
}

bool fst_silence_violates(const fst_slo_config *config) {
  return config->missing == FST_MISSING_VIOLATION || is_quorum(config);
}

fst_labeller *fst_labeller_new(const fst_fleet_config *fleet,
                               const fst_slo_config *config) {
  fst_labeller *labeller = malloc(sizeof *labeller);
  if (!labeller)
    return NULL;
  *labeller = (fst_labeller){.fleet = fleet,
                             .config = config,
                             .measure = {.fleet = fleet, .config = config},
                             .rules = fst_error_budget_rules_for(
                                 config->target, config->budget_period,
                                 fleet->step, fst_slo_config_is_ratio(config)),
                             .sign = fst_slo_config_is_minimum(config) ? -1 : 1,
                             .by_burn = fst_alerts_by_burn(config),
                             .offenders = fst_names_new()};
  if (labeller->offenders)
    return labeller;
  free(labeller);
  return NULL;
}

void fst_labeller_free(fst_labeller *labeller) {
  if (!labeller)
    return;
  fst_measure_release(&labeller->measure);
  fst_names_free(labeller->offenders);
  free(labeller);
}

void fst_labeller_use_roles(fst_labeller *labeller,
                            const fst_role_list *roles) {
  labeller->measure.roles = roles;
}

bool fst_labeller_covers(const fst_labeller *labeller, size_t host) {
  return labeller->measure.covered[host];
}

static void word_unmatched(fst_labeller *labeller) {
  const fst_frame *frame = labeller->measure.frame;
  char *text = labeller->unmatched;
  size_t size = sizeof labeller->unmatched;
  const fst_patterns *patterns;
  const char *option = fst_measure_unmatched(&labeller->measure, &patterns);
  *text = '\0';
  if (option && patterns->count) {
    fst_nearest nearest = {.wanted = patterns->items[0].text};
    for (size_t i = 0; i < frame->metric_count; i++)
      fst_nearest_offer(&nearest, frame->metrics[i].name);
    fst_text_append(text, size, "%s \"%s\" matches nothing", option,
                    nearest.wanted);
    fst_nearest_append(&nearest, text, size);
    return;
  }
  for (size_t i = 0; i < frame->host_count; i++)
    if (fst_labeller_covers(labeller, i))
      return;
  const fst_slo_config *config = labeller->config;
  if (config->roles.count || config->hosts.count)
    fst_text_append(
        text, size, "%s \"%s\" matches no host",
        config->roles.count ? "Role" : "Host",
        (config->roles.count ? config->roles : config->hosts).items[0].text);
}

int fst_labeller_begin(fst_labeller *labeller, const fst_frame *frame,
                       bool maintenance) {
  fst_measurer *measure = &labeller->measure;
  uint64_t layouts = measure->layout + measure->role_layout;
  if (fst_measure_follow(measure, frame) < 0)
    return -ENOMEM;
  if (layouts != measure->layout + measure->role_layout)
    word_unmatched(labeller);
  /* Time in which the daemon did not run, or that maintenance borders on, is
   * not held against the service. */
  bool counts =
      labeller->end && !labeller->maintenance && !maintenance &&
      fst_silence_violates(labeller->config) &&
      !fst_windows_cover(&labeller->fleet->maintenance, labeller->end);
  labeller->outage =
      counts ? FST_MAX(frame->start - frame->leap - labeller->end, 0) : 0;
  labeller->end = frame->start + frame->step;
  labeller->maintenance = maintenance;
  return 0;
}

/* A sample stands for the steps until the next one is due. Returns how many
 * those are, going by the shorter of the last two waits. */
static uint32_t follow_samples(fst_label_state *state, fst_presence presence) {
  uint32_t *spacings = state->spacings;
  state->age += state->has_reported && state->age < INT32_MAX;
  if (presence == FST_SAMPLED || presence == FST_IDLE) {
    spacings[1] = spacings[0] ? spacings[0] : state->age;
    spacings[0] = state->age;
    state->age = 0;
    state->has_reported = true;
  }
  state->has_reported |= presence == FST_HELD;
  return FST_MAX(FST_MIN(spacings[0], spacings[1]), 1);
}

static bool is_past(const fst_labeller *labeller, double value, double limit) {
  return labeller->sign * value > labeller->sign * limit;
}

static bool is_absent(fst_presence presence) {
  return presence == FST_NO_VALUE || presence == FST_HOST_DOWN;
}

/* Values are rates, but a whole number may be a step's count. */
static double fewest_events(double value, double seconds) {
  return value * (value == round(value) ? fmin(seconds, 1) : seconds);
}

/* What the time from `from` to `to` costs if nothing is known but that it
 * violates: all of a ratio's usual traffic is then taken to have failed. */
static fst_spending lost_time(const fst_labeller *labeller,
                              const fst_label_state *state, fst_time from,
                              fst_time to) {
  const fst_error_budget_rules *rules = &labeller->rules;
  fst_spending lost = {from, to,
                       .bad = (double)(to - from) / (double)rules->step};
  if (rules->events)
    lost.total = lost.bad *=
        fst_error_budget_burn(&state->budget, rules).usual_total;
  return lost;
}

static fst_spending cost_of(const fst_labeller *labeller,
                            const fst_label_state *state, uint32_t spacing,
                            const fst_label *label) {
  const fst_label_notes *notes = &label->notes;
  const fst_frame *frame = labeller->measure.frame;
  fst_spending spent = {.from = frame->start, .to = labeller->end};
  if (notes->maintenance ||
      (notes->presence == FST_HELD && state->age >= spacing))
    return spent;
  if (!labeller->rules.events || isnan(label->value))
    return label->verdict == FST_VIOLATED
               ? lost_time(labeller, state, spent.from, spent.to)
               : spent;
  double steps = (double)frame->step / (double)labeller->rules.step;
  spent.bad = notes->bad * steps;
  spent.total = notes->total * steps;
  if (notes->presence == FST_SAMPLED)
    spent.errors =
        (float)fewest_events(notes->bad, spacing * fst_seconds(frame->step));
  return spent;
}

/* The guard against low traffic only keeps an alert from starting. */
static void judge_burn(fst_label_state *state, const fst_burn *burn,
                       double limit, fst_label *label) {
  if (!isnan(label->value)) {
    double excess = state->fast_burn ? burn->fast : burn->fast_guarded;
    state->fast_burn = excess > 1;
    state->slow_burn = (state->slow_burn ? burn->slow : burn->slow_guarded) > 1;
    label->level = excess * limit;
    label->verdict = state->fast_burn ? FST_VIOLATED : FST_MET;
    label->notes.by_burn = true;
  }
  label->notes.slow_burn = state->slow_burn;
}

static int spend(const fst_labeller *labeller, fst_label_state *state,
                 uint32_t spacing, double limit, fst_label *label) {
  const fst_error_budget_rules *rules = &labeller->rules;
  fst_error_budget *budget = &state->budget;
  fst_time start = labeller->measure.frame->start;
  fst_spending outage = {0};
  if (label->notes.outage && budget->now && budget->now < start)
    outage =
        lost_time(labeller, state,
                  FST_MAX(budget->now, start - label->notes.outage), start);
  fst_spending spent = cost_of(labeller, state, spacing, label);
  fst_error_budget_advance(budget, rules, start, labeller->end);
  int status = fst_error_budget_spend(budget, rules, outage);
  if (status == 0)
    status = fst_error_budget_spend(budget, rules, spent);
  fst_burn burn = fst_error_budget_burn(budget, rules);
  label->budget_left = burn.left;
  label->burn_rate = burn.rate;
  label->notes.burn_window = burn.window;
  label->notes.burn_window_rate = burn.window_rate;
  label->notes.budget_lasts = burn.lasts;
  if (labeller->by_burn)
    judge_burn(state, &burn, limit, label);
  return status;
}

/* A host's own value, as the fleet's is given. */
static double value_of(const fst_labeller *labeller,
                       const fst_measurement *found) {
  return labeller->by_burn && labeller->config->good.count ? 1 - found->value
                                                           : found->value;
}

/* Notes who is past the limit. One bad sample that is held is a single hit,
 * however many good ones the other hosts send meanwhile. */
static int find_offenders(fst_labeller *labeller, double limit,
                          fst_label *label) {
  const fst_frame *frame = labeller->measure.frame;
  const fst_statistic *statistic = &labeller->config->statistic;
  if (statistic->is_sum || statistic->is_count)
    limit /= (double)label->notes.hosts;
  if (labeller->by_burn)
    limit /= FST_FAST_BURN;
  bool any = false, sampled = false;
  int status = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    fst_measurement own = fst_measure_host(&labeller->measure, i);
    if (!is_past(labeller, value_of(labeller, &own), limit))
      continue;
    any = true;
    sampled |= own.presence == FST_SAMPLED;
    if (fst_names_count(labeller->offenders) < MOST_OFFENDERS &&
        fst_names_add(labeller->offenders, frame->hosts[i].name) < 0)
      status = -ENOMEM;
  }
  if (any && !sampled)
    label->notes.presence = FST_HELD;
  labeller->violated = labeller->end;
  return status;
}

static int compare_absence(const void *name, const void *absence) {
  return strcmp(name, ((const fst_absence *)absence)->name);
}

bool fst_frame_has_lost(const fst_frame *frame, const char *host) {
  const fst_absence *found =
      frame->absence_count
          ? bsearch(host, frame->absences, frame->absence_count, sizeof *found,
                    compare_absence)
          : NULL;
  return found && found->lost;
}

/* `count` names came before. */
static void name_vanished(fst_labeller *labeller, size_t count,
                          const char *host) {
  char *text = labeller->vanished;
  if (!count)
    *text = '\0';
  if (count < HOSTS_NAMED)
    fst_text_append(text, sizeof labeller->vanished, "%s%.30s",
                    count ? ", " : "", host);
}

static const char *list_vanished(fst_labeller *labeller, size_t count) {
  if (count > HOSTS_NAMED)
    fst_text_append(labeller->vanished, sizeof labeller->vanished,
                    " and %zu more", count - HOSTS_NAMED);
  fst_text_clean(labeller->vanished);
  return count ? labeller->vanished : NULL;
}

static const char *find_missing_members(fst_labeller *labeller) {
  const fst_frame *frame = labeller->measure.frame;
  size_t count = 0;
  for (size_t i = 0; i < frame->host_count; i++)
    if (fst_labeller_covers(labeller, i) && fst_frame_detail(frame, i)->silent)
      name_vanished(labeller, count++, frame->hosts[i].name);
  return list_vanished(labeller, count);
}

/* A fleet's value also improves when its worst hosts stop reporting. */
static void find_vanished(fst_labeller *labeller, fst_label *label) {
  const fst_frame *frame = labeller->measure.frame;
  fst_names *offenders = labeller->offenders;
  bool recent = labeller->end - labeller->violated <= labeller->fleet->forget;
  size_t count = 0;
  for (size_t i = 0; i < fst_names_end(offenders); i++) {
    const char *name = fst_names_get(offenders, i);
    int host = name && recent ? fst_frame_find_host(frame, name) : -1;
    if (host < 0 || !fst_labeller_covers(labeller, host) ||
        !is_absent(fst_measure_host(&labeller->measure, host).presence)) {
      if (name)
        fst_names_remove(offenders, i);
      continue;
    }
    name_vanished(labeller, count++, name);
    if (!label->notes.vanished_dead)
      label->notes.vanished_dead = fst_frame_has_lost(frame, name);
  }
  label->notes.vanished = list_vanished(labeller, count);
}

static const char *problem_of(fst_labeller *labeller,
                              const fst_measurement *found) {
  if (found->presence != FST_INVALID)
    return *labeller->unmatched ? labeller->unmatched : NULL;
  labeller->invalid[0] = '\0';
  fst_text_append(labeller->invalid, sizeof labeller->invalid,
                  "%s is %s and Total is %s, but both must count events, and "
                  "Total must include the other",
                  labeller->config->good.count ? "Good" : "Bad",
                  fst_number_text(found->part).text,
                  fst_number_text(found->total).text);
  return labeller->invalid;
}

static fst_verdict judge(const fst_labeller *labeller,
                         const fst_label_state *state, double limit,
                         fst_label *label) {
  if (is_absent(label->notes.presence) && state->has_reported) {
    if (is_quorum(labeller->config)) {
      label->level = label->value = 0;
      label->notes.presence = FST_SAMPLED;
    } else if (labeller->config->missing == FST_MISSING_VIOLATION) {
      return FST_VIOLATED;
    }
  }
  if (isnan(label->value) || isnan(limit))
    return FST_UNJUDGED;
  return is_past(labeller, label->value, limit) ? FST_VIOLATED : FST_MET;
}

int fst_labeller_label(fst_labeller *labeller, fst_label_state *state, int host,
                       double limit, fst_label *label) {
  const fst_slo_config *config = labeller->config;
  fst_measurement found = host < 0 ? fst_measure_fleet(&labeller->measure)
                                   : fst_measure_host(&labeller->measure, host);
  double value = value_of(labeller, &found);
  bool muted = host >= 0 && fst_frame_is_muted(labeller->measure.frame, host);
  /* Good may run ahead of Total, and fall behind by as much in the next step.
   * The two cancel out in the budget. */
  double bad = config->good.count ? found.total - found.part
                                  : fmin(found.part, found.total);
  *label = (fst_label){
      .value = value,
      .level = value,
      .metric = found.metric,
      .budget_left = NAN,
      .burn_rate = NAN,
      .notes = {.presence = found.presence,
                .maintenance = labeller->maintenance || muted,
                .outage = state->has_reported && !muted ? labeller->outage : 0,
                .hosts = found.hosts,
                .bad = bad,
                .total = found.total,
                .problem = isnan(value) ? problem_of(labeller, &found) : NULL}};
  uint32_t spacing = follow_samples(state, found.presence);
  label->verdict = judge(labeller, state, limit, label);
  int status = 0;
  if (!isnan(config->target) && state->has_reported)
    status = spend(labeller, state, spacing, limit, label);
  if (host < 0 && is_quorum(config) && label->verdict == FST_VIOLATED)
    label->notes.vanished = find_missing_members(labeller);
  if (host >= 0 || isnan(value) || is_quorum(config))
    return status;
  if (label->verdict == FST_VIOLATED &&
      find_offenders(labeller, limit, label) < 0)
    status = -ENOMEM;
  else if (label->verdict == FST_MET && fst_names_count(labeller->offenders))
    find_vanished(labeller, label);
  return status;
}

void fst_label_state_release(fst_label_state *state) {
  fst_error_budget_release(&state->budget);
}

void fst_label_state_codec(fst_label_state *state,
                           const fst_stored_clock *clock, fst_codec *codec) {
  fst_codec_bool(codec, &state->has_reported);
  fst_error_budget_codec(&state->budget, clock, codec);
  if (codec->version < 2)
    return;
  fst_codec_bool(codec, &state->fast_burn);
  fst_codec_bool(codec, &state->slow_burn);
  FST_CODEC(codec, state->age);
  FST_CODEC_ARRAY(codec, state->spacings, FST_COUNT(state->spacings));
}

void fst_labeller_codec(fst_labeller *labeller, fst_codec *codec) {
  if (codec->version < 2)
    return;
  fst_codec_bool(codec, &labeller->measure.paired);
  fst_codec_bool(codec, &labeller->measure.says_zero);
  fst_codec_time(codec, &labeller->violated);
  fst_codec_names(codec, labeller->offenders);
}
