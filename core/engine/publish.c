#include "core/engine/publish.h"

#include "core/base/array.h"
#include "core/base/identifier.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An identifier and a time, on which values are put one after the other. */
typedef struct {
  fst_output output;
  fst_output_taker take;
  void *context;
} outlet;

static void put(outlet *to, const char *type, const char *name, double value) {
  if (!isfinite(value))
    return;
  to->output.type = type;
  to->output.type_instance = name;
  to->output.count = 1;
  to->output.values[0] = value;
  to->take(to->context, &to->output);
}

void fst_publisher_release(fst_publisher *publisher) {
  for (size_t i = 0; i < publisher->count; i++)
    free(publisher->identifiers[i]);
  free(publisher->identifiers);
  *publisher = (fst_publisher){0};
}

/* A centre knows some metrics only by their sites' identifier, and keeps it. */
static bool is_encoded(const fst_fleet_config *config, const char *metric) {
  return config->merge.count && !config->hosts.count && !strchr(metric, '/') &&
         fst_identifier_has_hash(metric);
}

static int name_metrics(fst_publisher *publisher, const fst_results *results) {
  const fst_frame *frame = results->frame;
  if (publisher->layout == frame->layout)
    return 0;
  fst_publisher_release(publisher);
  publisher->identifiers = FST_ARRAY(char *, frame->metric_count);
  if (!publisher->identifiers)
    return -ENOMEM;
  publisher->count = frame->metric_count;
  for (size_t i = 0; i < frame->metric_count; i++) {
    const char *metric = frame->metrics[i].name;
    if (!fst_patterns_select(&results->config->publish, metric))
      continue;
    char encoded[FST_IDENTIFIER_SIZE];
    fst_identifier_encode(metric, encoded);
    publisher->identifiers[i] =
        strdup(is_encoded(results->config, metric) ? metric : encoded);
    if (!publisher->identifiers[i])
      return -ENOMEM;
  }
  publisher->layout = frame->layout;
  return 0;
}

static void put_aggregates(outlet to, const fst_publisher *publisher,
                           const fst_frame *frame) {
  fst_output *output = &to.output;
  output->instance = "";
  output->type = "fleet_metric";
  output->count = 3;
  for (size_t i = 0; i < frame->metric_count; i++) {
    const fst_metric *metric = &frame->metrics[i];
    output->type_instance = publisher->identifiers[i];
    output->values[0] = metric->hosts;
    output->values[1] = metric->mean;
    output->values[2] = metric->deviation;
    if (output->type_instance)
      to.take(to.context, output);
  }
  output->type = "fleet_hosts";
  output->type_instance = "";
  output->count = 2;
  output->values[0] = frame->reporting;
  output->values[1] = frame->silent;
  to.take(to.context, output);
}

/* Two fleets may judge one host by SLOs of one name. All but the first of them
 * then add the fleet's name, so that the identifiers differ. */
static bool name_is_taken(const fst_config *config, const char *fleet,
                          const char *slo) {
  for (size_t i = 0; config && i < config->fleet_count &&
                     strcmp(config->fleets[i].name, fleet) != 0;
       i++)
    for (size_t j = 0; j < config->fleets[i].slo_count; j++) {
      const fst_slo_config *other = &config->fleets[i].slos[j];
      if (other->scope == FST_SCOPE_HOST && fst_slo_config_may_name(other, slo))
        return true;
    }
  return false;
}

static void name_slo(const fst_config *config, const char *fleet,
                     const char *slo, bool of_host,
                     char instance[FST_PART_SIZE]) {
  snprintf(instance, FST_PART_SIZE, "slo_%s", slo);
  if (of_host && name_is_taken(config, fleet, slo))
    fst_text_append(instance, FST_PART_SIZE, "@%s", fleet);
}

static void put_forecast(outlet *to, const fst_outlook *outlook) {
  put(to, "gauge", "headroom", outlook->headroom);
  put(to, "duration", "eta", outlook->eta.expected);
  put(to, "duration", "eta_low", outlook->eta.low);
  put(to, "duration", "eta_high", outlook->eta.high);
  put(to, "gauge", "worst", outlook->worst.expected);
  put(to, "gauge", "worst_low", outlook->worst.low);
  put(to, "gauge", "worst_high", outlook->worst.high);
}

static void put_slo(outlet to, const fst_fleet_config *fleet,
                    const fst_slo_results *slo) {
  const char *fleet_host = to.output.host;
  char instance[FST_PART_SIZE];
  name_slo(fleet->whole, fleet->name, slo->config->name, false, instance);
  to.output.instance = instance;
  if (slo->config->scope == FST_SCOPE_HOST)
    put(&to, "bool", "ready", slo->health.ready);
  name_slo(fleet->whole, fleet->name, slo->config->name,
           slo->config->scope == FST_SCOPE_HOST, instance);
  for (size_t i = 0; i < slo->outlooks.count; i++) {
    const fst_outlook *outlook = &slo->outlooks.items[i];
    const fst_alarm *alarm = &slo->alarms[i];
    bool predicted = !isnan(outlook->probability);
    bool judged = outlook->verdict != FST_UNJUDGED;
    if (outlook->host) {
      to.output.host = outlook->host;
      /* A host's identifiers do not say which fleet judges it. */
      put(&to, "bool", fleet_host, 1);
    }
    put(&to, "bool", "ready", slo->health.ready);
    put(&to, "percent", "risk", 100 * outlook->probability);
    put(&to, "percent", "smoothed", predicted ? 100 * alarm->smoothed : NAN);
    if (predicted || judged || alarm->condition != FST_OKAY)
      put(&to, "bool", "warning", alarm->condition != FST_OKAY);
    if (judged)
      put(&to, "bool", "violated", outlook->verdict == FST_VIOLATED);
    put(&to, "gauge", "value", outlook->value);
    put(&to, "gauge", "limit", outlook->limit);
    put(&to, "gauge", "budget_left", outlook->budget_left);
    put(&to, "gauge", "burn_rate", outlook->burn_rate);
    put_forecast(&to, outlook);
  }
}

static void put_findings(outlet to, const fst_findings *findings) {
  to.output.instance = "findings";
  for (fst_finding_type kind = 0; kind < FST_FINDING_KINDS; kind++)
    put(&to, "count", fst_finding_type_name(kind),
        fst_findings_open_count(findings, kind));
}

static fst_word numbered(const char *name, unsigned number) {
  fst_word word;
  snprintf(word.text, sizeof word.text, "%s_%u", name, number);
  return word;
}

static void put_states(outlet to, const fst_state_reading *reading,
                       fst_time states_step) {
  to.output.instance = "states";
  to.output.time = reading->start + reading->step;
  to.output.interval = states_step;
  put(&to, "gauge", "state", reading->state);
  put(&to, "bool", "state_0", reading->state == 0);
  for (size_t i = 0; i < reading->state_count; i++) {
    const fst_state_outlook *state = &reading->states[i];
    put(&to, "bool", numbered("state", state->id).text,
        state->id == reading->state);
    put(&to, "percent", numbered("share", state->id).text, 100 * state->share);
    put(&to, "percent", numbered("next", state->id).text, 100 * state->next);
  }
}

static double age(fst_time trained, fst_time now) {
  return trained && trained <= now ? fst_seconds(now - trained) : NAN;
}

static void put_health(outlet to, const fst_results *results,
                       const fst_drops *drops) {
  char name[FST_PART_SIZE];
  fst_time now = to.output.time;
  to.output.instance = "health";
  for (fst_drop_reason reason = 0; reason < FST_DROP_COUNT; reason++) {
    snprintf(name, sizeof name, "dropped_%s", fst_drop_name(reason));
    put(&to, "derive", name, drops->count[reason]);
  }
  put(&to, "duration", "states_age", age(results->states_health.trained, now));
  put(&to, "duration", "states_training", results->rebuild_seconds);
  put(&to, "percent", "states_accuracy", 100 * results->states_health.accuracy);
  for (size_t i = 0; i < results->slo_count; i++) {
    const fst_slo_results *slo = &results->slos[i];
    snprintf(name, sizeof name, "slo_%s_age", slo->config->name);
    put(&to, "duration", name, age(slo->health.trained, now));
    snprintf(name, sizeof name, "slo_%s_training", slo->config->name);
    put(&to, "duration", name, slo->training_seconds);
    snprintf(name, sizeof name, "slo_%s_brier", slo->config->name);
    put(&to, "gauge", name, slo->health.brier);
  }
}

int fst_publish(fst_publisher *publisher, const fst_results *results,
                const fst_drops *drops, fst_output_taker take, void *context) {
  const fst_frame *frame = results->frame;
  char host[FST_PART_SIZE];
  snprintf(host, sizeof host, "fleet-%s", results->config->name);
  outlet to = {.output = {.host = host,
                          .time = frame->start + frame->step,
                          .interval = frame->step},
               .take = take,
               .context = context};
  int status = name_metrics(publisher, results);
  if (status == 0)
    put_aggregates(to, publisher, frame);
  for (size_t i = 0; i < results->slo_count; i++)
    put_slo(to, results->config, &results->slos[i]);
  if (results->config->findings.enable)
    put_findings(to, results->findings);
  if (results->state)
    put_states(to, results->state, results->config->states.step);
  put_health(to, results, drops);
  return status;
}

static void name_finding(const fst_notice *notice, char name[FST_PART_SIZE]) {
  char whole[2 * FST_MESSAGE_SIZE] = "", encoded[FST_IDENTIFIER_SIZE];
  fst_text_append(whole, sizeof whole, "%s", notice->finding);
  if (notice->metric)
    fst_text_append(whole, sizeof whole, "-%s", notice->metric);
  if (notice->instance)
    fst_text_append(whole, sizeof whole, "-%s", notice->instance);
  fst_identifier_encode(whole, encoded);
  snprintf(name, FST_PART_SIZE, "%s", encoded);
}

fst_origin fst_origin_of(const fst_config *config, const fst_notice *notice) {
  static const fst_origin origins[FST_NOTICE_KIND_COUNT] = {
      [FST_NOTICE_SLO] = {"", "", "bool", "warning"},
      [FST_NOTICE_UNKNOWN_STATE] = {"", "states", "bool", "state_0"},
      [FST_NOTICE_MODEL_CHANGE] = {"", "states", "gauge", "state"},
      [FST_NOTICE_FINDING] = {"", "findings", "bool", ""},
      [FST_NOTICE_NO_DATA] = {"", "health", "bool", "no_data"},
      [FST_NOTICE_NO_METRIC] = {"", "", "bool", "no_data"},
      [FST_NOTICE_LOST_SITE] = {"", "health", "bool", "lost_site"}};
  fst_origin origin = origins[notice->kind];
  fst_text_append(origin.host, sizeof origin.host, "%s%s",
                  notice->host ? "" : "fleet-",
                  notice->host ? notice->host : notice->fleet);
  if (notice->slo)
    name_slo(config, notice->fleet, notice->slo, notice->host, origin.instance);
  if (notice->finding)
    name_finding(notice, origin.type_instance);
  return origin;
}

static void add_to_link(char *link, const char *key, const char *value) {
  fst_text_append(link, FST_LINK_SIZE, "%s", value ? key : "");
  for (const unsigned char *at = (const void *)value; at && *at; at++) {
    bool plain = *at < 128 && (isalnum(*at) || strchr("-._~", *at));
    fst_text_append(link, FST_LINK_SIZE, plain ? "%c" : "%%%02X", *at);
  }
}

bool fst_notice_link(const fst_config *config, const fst_notice *notice,
                     char link[FST_LINK_SIZE]) {
  if (!config->page_url)
    return false;
  snprintf(link, FST_LINK_SIZE, "%s", config->page_url);
  add_to_link(link, "#fleet=", notice->fleet);
  add_to_link(link, "&slo=", notice->slo);
  add_to_link(link, "&host=", notice->host);
  add_to_link(link,
              "&at=", notice->slo ? fst_epoch_text(notice->time).text : NULL);
  return true;
}

void fst_notice_details(const fst_notice *notice,
                        void (*take)(void *context, const fst_detail *detail),
                        void *context) {
  const fst_detail facts[] = {
      {"fleet", notice->fleet, NAN},
      {"slo", notice->slo, NAN},
      {"probability", NULL, notice->probability},
      {"value", NULL, notice->value},
      {"limit", NULL, notice->limit},
      {"finding", notice->finding, NAN},
      {"metric", notice->metric, NAN},
      {"instance", notice->instance, NAN},
      {"eta", NULL, notice->eta},
      {"eta_low", NULL, notice->eta_soonest},
      {"eta_high", NULL, notice->eta_latest},
      {"incident", NULL, notice->incident ? (double)notice->incident : NAN},
      {"similar", notice->similar, NAN},
      {"state", NULL, notice->state < 0 ? NAN : (double)notice->state}};
  for (size_t i = 0; i < FST_COUNT(facts); i++)
    if (facts[i].text || isfinite(facts[i].number))
      take(context, &facts[i]);
  const fst_diagnosis *found = notice->diagnosis;
  for (size_t i = 0; found && i < found->cause_count; i++) {
    const fst_cause *cause = &found->causes[i];
    char words[FST_MESSAGE_SIZE] = "";
    fst_cause_append(cause, words, sizeof words);
    take(context, &(fst_detail){numbered("cause", i + 1).text, words, NAN});
    take(context,
         &(fst_detail){numbered("cause_host", i + 1).text, cause->host, NAN});
    take(context, &(fst_detail){numbered("cause_metric", i + 1).text,
                                cause->metric, NAN});
  }
  for (size_t i = 0; found && i < found->host_count; i++)
    take(context, &(fst_detail){numbered("suspect", i + 1).text,
                                found->hosts[i].host, NAN});
}
