#include "core/alert/notice.h"

#include "core/base/array.h"

#include <math.h>
#include <string.h>

fst_notice fst_notice_new(fst_notice_kind kind, const char *fleet,
                          fst_time time) {
  return (fst_notice){.kind = kind,
                      .fleet = fleet,
                      .time = time,
                      .probability = NAN,
                      .value = NAN,
                      .limit = NAN,
                      .eta = NAN,
                      .eta_soonest = NAN,
                      .eta_latest = NAN,
                      .state = -1};
}

const char *fst_notice_kind_name(fst_notice_kind kind) {
  static const char *const names[FST_NOTICE_KIND_COUNT] = {
      "slo",     "unknown_state", "model_change", "finding",
      "no_data", "no_metric",     "lost_site"};
  return names[kind];
}

size_t fst_notice_labels(const fst_notice *notice,
                         fst_notice_label labels[FST_MOST_NOTICE_LABELS]) {
  const fst_notice_label all[FST_MOST_NOTICE_LABELS] = {
      {"kind", fst_notice_kind_name(notice->kind)},
      {"fleet", notice->fleet},
      {"slo", notice->slo},
      {"host", notice->host},
      {"finding", notice->finding},
      {"metric", notice->metric},
      {"instance", notice->instance}};
  size_t count = 0;
  for (size_t i = 0; i < FST_COUNT(all); i++)
    if (all[i].value && *all[i].value)
      labels[count++] = all[i];
  return count;
}

bool fst_notice_same_alert(const fst_notice *a, const fst_notice *b) {
  fst_notice_label of_a[FST_MOST_NOTICE_LABELS];
  fst_notice_label of_b[FST_MOST_NOTICE_LABELS];
  size_t count = fst_notice_labels(a, of_a);
  bool same = count == fst_notice_labels(b, of_b);
  for (size_t i = 0; same && i < count; i++)
    same = strcmp(of_a[i].name, of_b[i].name) == 0 &&
           strcmp(of_a[i].value, of_b[i].value) == 0;
  return same;
}

void fst_notice_set_incident(fst_notice *notice, int64_t incident,
                             const char *similar) {
  notice->incident = incident;
  notice->similar = similar && *similar ? similar : NULL;
  if (notice->similar &&
      strlen(notice->message) + strlen(similar) + 2 < sizeof notice->message)
    fst_text_append(notice->message, sizeof notice->message, "; %s", similar);
}
