/* The burn rate follows the multiwindow alert of "The Site Reliability
 * Workbook": a rate counts only if a long window and a short one both show it,
 * so a blip does not raise it and a recovery soon lowers it. The windows here
 * are exponential, which takes one number each. */
#include "core/slo/budget.h"

#include "core/base/array.h"

#include <math.h>

enum { SLOTS = FST_BUDGET_PARTS + 1 };

fst_budget_rules fst_budget_rules_for(double target, fst_time period,
                                      fst_time step) {
  /* Of 30 days: 1 hour with 5 minutes, and 6 hours with 30 minutes. */
  static const double windows_a_period[] = {720, 8640, 120, 1440};
  fst_budget_rules rules = {.period = FST_MAX(period / step, 1),
                            .allowed = fmax(1 - target / 100, 1e-9)};
  /* This pull gives the same mean age as a plain window. */
  for (size_t i = 0; i < FST_BURN_WINDOWS; i++)
    rules.pulls[i] = fmin(1, 2 / (rules.period / windows_a_period[i] + 1));
  return rules;
}

void fst_budget_advance(fst_budget *budget, const fst_budget_rules *rules,
                        int64_t tick) {
  int64_t part = tick * FST_BUDGET_PARTS / rules->period;
  for (int64_t i = FST_MAX(budget->part, part - SLOTS) + 1; i <= part; i++)
    budget->violations[i % SLOTS] = 0;
  budget->part = part;
}

void fst_budget_count(fst_budget *budget, const fst_budget_rules *rules,
                      bool violated) {
  budget->violations[budget->part % SLOTS] += violated;
  for (size_t i = 0; i < FST_BURN_WINDOWS; i++) {
    float share =
        budget->shares[i] + rules->pulls[i] * (violated - budget->shares[i]);
    budget->shares[i] = share < 1e-12 ? 0 : share;
  }
}

double fst_budget_left(const fst_budget *budget, const fst_budget_rules *rules,
                       int64_t tick) {
  /* The oldest part is on its way out of the period. */
  double gone =
      (double)(tick * FST_BUDGET_PARTS % rules->period) / rules->period;
  double spent = -gone * budget->violations[(budget->part + 1) % SLOTS];
  for (size_t i = 0; i < SLOTS; i++)
    spent += budget->violations[i];
  return 100 * (1 - spent / (rules->allowed * rules->period));
}

double fst_budget_burn_rate(const fst_budget *budget,
                            const fst_budget_rules *rules) {
  const float *shares = budget->shares;
  return FST_MAX(FST_MIN(shares[0], shares[1]), FST_MIN(shares[2], shares[3])) /
         rules->allowed;
}

void fst_budget_codec(fst_budget *budget, fst_codec *codec) {
  FST_CODEC(codec, budget->part);
  FST_CODEC_ARRAY(codec, budget->violations, SLOTS);
  FST_CODEC_ARRAY(codec, budget->shares, FST_BURN_WINDOWS);
  fst_codec_require(codec, budget->part >= 0 && budget->part < INT64_MAX / 2);
}
