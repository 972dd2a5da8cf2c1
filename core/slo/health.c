/* What an SLO says about itself. */
#include "core/slo/internal.h"

#include <math.h>

static const struct {
  const char *name, *text;
} bases[] = {[FST_BASIS_NONE] = {NULL, "nothing yet"},
             [FST_BASIS_GUESS] = {"guess", "a guess from little set"},
             [FST_BASIS_FORECAST] = {"forecast", "the metric's forecast alone"},
             [FST_BASIS_TREND] = {"trend", "a steady trend toward the limit"},
             [FST_BASIS_VIOLATIONS] = {"violations",
                                       "the forecast and past violations"}};

const char *fst_basis_name(fst_basis basis) { return bases[basis].name; }

const char *fst_basis_text(fst_basis basis) { return bases[basis].text; }

static void say_what_lacks(const fst_slo *slo, char *text, size_t size) {
  const fst_learner *learner = &slo->learner;
  double limit = fst_slo_limit(slo);
  if (!slo->has_reported)
    fst_text_append(text, size, "a first value of %s",
                    fst_quantity_of(slo->config).text);
  else if (isnan(limit))
    fst_text_append(text, size, "%.0f values to place the percentile; has %.0f",
                    fst_percentile_needs(&slo->percentile),
                    slo->percentile.total);
  else if (!fst_learner_width(learner))
    fst_text_append(text, size,
                    "a metric other than the SLO's own, which Horizon 0 needs");
  else
    fst_text_append(text, size,
                    "%.0f steps with a value to learn from; has %.0f",
                    fst_learner_least_watched(learner), learner->watched);
}

fst_slo_health fst_slo_get_health(const fst_slo *slo) {
  const fst_learner *learner = &slo->learner;
  fst_slo_health health = {.ready = fst_learner_is_ready(learner),
                           .settled = slo->settled,
                           .signals = &learner->signals,
                           .trained = learner->trained,
                           .examples = learner->examples.count,
                           .brier = learner->recent_weight > 0
                                        ? learner->recent_errors /
                                              learner->recent_weight
                                        : NAN};
  if (!health.ready)
    say_what_lacks(slo, health.waiting, sizeof health.waiting);
  return health;
}

void fst_slo_describe(const fst_slo *slo, fst_json *json) {
  fst_learner_describe(&slo->learner, json);
}
