/* What the settings of an SLO mean together. */
#include "core/config/config.h"

#include <math.h>
#include <string.h>

bool fst_slo_config_is_minimum(const fst_slo_config *slo) {
  return !isnan(slo->min) || slo->percentile < 50;
}

bool fst_slo_config_is_template(const fst_slo_config *slo) {
  return !slo->group && strstr(slo->name, "$1");
}

bool fst_slo_config_selects(const fst_slo_config *slo,
                            const fst_patterns *patterns, const char *metric) {
  (void)slo;
  return fst_patterns_match(patterns, metric);
}

bool fst_slo_config_judges(const fst_slo_config *slo, const char *metric) {
  return fst_slo_config_selects(slo, &slo->metrics, metric) ||
         fst_slo_config_selects(slo, &slo->bad, metric) ||
         fst_slo_config_selects(slo, &slo->good, metric) ||
         fst_slo_config_selects(slo, &slo->total, metric);
}

/* What is wrong, or NULL. */
static const char *fault_of(const fst_slo_config *slo) {
  int limits = !isnan(slo->max) + !isnan(slo->min) + !isnan(slo->percentile);
  int counts = !!slo->bad.count + !!slo->good.count;
  if (!counts && !slo->total.count) {
    if (!slo->metric)
      return "needs a Metric, such as \"load/load:shortterm\", or Bad and "
             "Total";
    return limits == 1 ? NULL : "needs exactly one of Max, Min and Percentile";
  }
  if (slo->metric)
    return "has both a Metric and a ratio; leave out one of them";
  if (counts != 1 || !slo->total.count)
    return "needs Total and exactly one of Bad and Good";
  if (limits > 1 || (!limits && isnan(slo->target)))
    return "needs a Target, or one of Max, Min and Percentile";
  if (!slo->statistic.is_mean && !slo->statistic.is_sum)
    return "is a ratio of sums over the hosts, so it takes no Statistic";
  return NULL;
}

int fst_slo_config_check(const fst_slo_config *slo, fst_error *error) {
  const char *fault = fault_of(slo);
  return fault ? fst_fail(error, -EINVAL, "SLO \"%s\" %s", slo->name, fault)
               : 0;
}
