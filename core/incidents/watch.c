#include "core/incidents/watch.h"

#include <math.h>
#include <string.h>

typedef struct {
  char text[2 * FST_CAUSE_NAME_SIZE];
} watch_key;

/* Some of an SLO's outlooks in one step. */
typedef struct {
  const fst_outlook *worst;
  bool violated, alerting;
  double budget_left;
} tally;

static watch_key key_of(const char *slo, const char *host) {
  watch_key key = {""};
  fst_text_append(key.text, sizeof key.text, "%s\n%s", slo, host);
  return key;
}

static void start_watch(void *item, const char *name, void *context) {
  (void)name, (void)context;
  fst_watch *own = item;
  own->budget_left = NAN;
  for (size_t i = 0; i < FST_BASELINE_VALUES; i++)
    own->values[i] = NAN;
}

fst_host_table fst_watches_new(void) {
  return (fst_host_table){.size = sizeof(fst_watch), .init = start_watch};
}

fst_watch *fst_watch_find(const fst_host_table *watches, const char *slo,
                          const char *host) {
  fst_watch *own =
      host ? fst_host_table_find(watches, key_of(slo, host).text) : NULL;
  return own ? own : fst_host_table_find(watches, slo);
}

fst_watch *fst_watch_set_apart(fst_host_table *watches, const fst_watch *whole,
                               const fst_notice *notice, fst_time step) {
  fst_watch *own =
      fst_host_table_add(watches, key_of(notice->slo, notice->host).text);
  if (own && !own->incident) {
    own->config = whole->config;
    own->seen = whole->seen;
    own->alerting = true;
    own->violated = notice->condition == FST_FAILURE;
    own->missed = own->violated ? step : 0;
    own->values[FST_BASELINE_VALUES - 1] = notice->value;
  }
  return own;
}

bool fst_watch_is_apart(const fst_host_table *watches, size_t number) {
  return fst_host_table_item(watches, number) &&
         strchr(fst_host_table_name(watches, number), '\n');
}

static void add_outlook(tally *sum, const fst_outlook *outlook,
                        const fst_alarm *alarm, bool maintenance) {
  if (!sum->worst || outlook->headroom < sum->worst->headroom ||
      isnan(sum->worst->value))
    sum->worst = outlook;
  sum->violated |= outlook->verdict == FST_VIOLATED && !maintenance;
  sum->alerting |= alarm->condition != FST_OKAY;
}

static void update(fst_watch *own, const tally *sum, const fst_slo_config *slo,
                   const fst_frame *frame) {
  if (sum->violated || sum->alerting)
    own->spent += fmax(own->budget_left - sum->budget_left, 0);
  else
    own->missed = 0, own->spent = 0;
  own->missed += sum->violated ? frame->step : 0;
  own->budget_left = sum->budget_left;
  memmove(own->values, own->values + 1,
          sizeof own->values - sizeof *own->values);
  own->values[FST_BASELINE_VALUES - 1] = sum->worst ? sum->worst->value : NAN;
  own->violated = sum->violated;
  own->alerting = sum->alerting;
  own->idle = sum->alerting || sum->violated ? 0 : own->idle + 1;
  own->config = slo;
  own->seen = frame->start + frame->step;
}

int fst_watches_step(fst_host_table *watches, const fst_slo_config *slo,
                     fst_outlooks outlooks, const fst_alarm *alarms,
                     const fst_frame *frame, bool maintenance) {
  fst_watch *whole = fst_host_table_add(watches, slo->name);
  if (!whole)
    return -ENOMEM;
  bool any_apart = false;
  for (size_t i = 0; i < fst_host_table_end(watches); i++)
    any_apart |= fst_watch_is_apart(watches, i);
  tally rest = {.budget_left = NAN};
  for (size_t i = 0; i < outlooks.count; i++) {
    const fst_outlook *outlook = &outlooks.items[i];
    /* Under Scope "host", each has a budget: this adds up their spending. */
    if (!isnan(outlook->budget_left))
      rest.budget_left = (isnan(rest.budget_left) ? 0 : rest.budget_left) +
                         outlook->budget_left - 100;
    /* The violations before its alert are part of a host's own incident. */
    if (whole->stale && outlook->host && outlook->verdict == FST_VIOLATED &&
        alarms[i].condition == FST_OKAY &&
        fst_host_table_add(watches, key_of(slo->name, outlook->host).text))
      any_apart = true;
    fst_watch *own =
        any_apart ? fst_watch_find(watches, slo->name, outlook->host) : whole;
    tally alone = {.budget_left = outlook->budget_left};
    add_outlook(own == whole ? &rest : &alone, outlook, &alarms[i],
                maintenance);
    if (own == whole)
      continue;
    whole->budget_left -= fmax(own->budget_left - alone.budget_left, 0);
    update(own, &alone, slo, frame);
  }
  update(whole, &rest, slo, frame);
  return 0;
}
