#include "core/engine/finding_notices.h"

#include <math.h>

/* From so many hosts up, the same finding is one notice. */
enum { CROWD = 4 };

static bool is_wanted(const fst_finding *finding,
                      const fst_finding_audience *audience) {
  static const unsigned bits[] = {[FST_FINDING_FILLING] = 1,
                                  [FST_FINDING_GROWING] = 2,
                                  [FST_FINDING_ODD] = 4,
                                  [FST_FINDING_UNUSUAL] = 8,
                                  [FST_FINDING_SILENT] = 16};
  return !finding->to && finding->told == FST_UNTOLD &&
         audience->config->findings.notify & bits[finding->kind] &&
         !(audience->is_muted &&
           audience->is_muted(audience->context, finding->host));
}

static fst_notice notice_of(const fst_finding *finding, bool crowd,
                            const fst_finding_audience *audience) {
  fst_notice notice = fst_notice_new(FST_NOTICE_FINDING, audience->config->name,
                                     audience->time);
  notice.finding = fst_finding_type_name(finding->kind);
  notice.host = crowd ? NULL : finding->host;
  /* A host has one finding of each other kind, so its alert keeps one name. */
  if (!crowd && finding->kind == FST_FINDING_FILLING) {
    notice.metric = finding->metric;
    notice.instance = *finding->instance ? finding->instance : NULL;
  }
  notice.send = true;
  if (!finding->to) {
    notice.condition =
        finding->kind == FST_FINDING_SILENT ? FST_FAILURE : FST_WARNING;
    notice.eta = finding->eta < 0 ? NAN : fst_seconds(finding->eta);
  }
  return notice;
}

static int tell_opened(fst_findings *findings, size_t index,
                       const fst_finding_audience *audience) {
  fst_finding_list all = fst_findings_all(findings);
  const fst_finding *first = all.items[index];
  size_t hosts = 0;
  bool told_already = false;
  for (size_t i = 0; i < all.count; i++) {
    const fst_finding *other = all.items[i];
    if (other->group != first->group || other->to)
      continue;
    hosts += other->told != FST_UNTOLD || is_wanted(other, audience);
    told_already |= other->told == FST_TOLD_IN_CROWD;
  }
  /* A disk that fills later than its like is news of its own. */
  bool crowd = hosts >= CROWD;
  told_already &= crowd && first->kind != FST_FINDING_FILLING;
  fst_notice notice = notice_of(first, crowd, audience);
  fst_text_append(notice.message, sizeof notice.message, "%.100s", first->host);
  if (crowd)
    fst_text_append(notice.message, sizeof notice.message,
                    " and %zu more hosts", hosts - 1);
  fst_text_append(notice.message, sizeof notice.message, ": %s", first->text);
  for (size_t i = index; i < (crowd ? all.count : index + 1); i++)
    if (all.items[i]->group == first->group &&
        is_wanted(all.items[i], audience))
      fst_findings_mark_told(findings, i,
                             crowd ? FST_TOLD_IN_CROWD : FST_TOLD_ALONE);
  return told_already ? 0 : audience->deliver(audience->context, &notice);
}

static int tell_closed(const fst_finding *finding,
                       const fst_finding_audience *audience) {
  bool crowd = finding->told == FST_TOLD_IN_CROWD;
  fst_notice notice = notice_of(finding, crowd, audience);
  fst_text_append(notice.message, sizeof notice.message,
                  "%.100s%s: no longer %s", finding->host,
                  crowd ? " and the other hosts" : "", notice.finding);
  if (finding->kind != FST_FINDING_SILENT)
    fst_text_append(notice.message, sizeof notice.message, " (was: %s)",
                    finding->text);
  return audience->deliver(audience->context, &notice);
}

int fst_announce_findings(fst_findings *findings,
                          const fst_finding_audience *audience) {
  fst_finding_list all = fst_findings_all(findings);
  fst_finding_list changes = fst_findings_changes(findings);
  /* The crowds of a kind share an alert, which ends with the last of them. */
  bool crowd_stays[FST_FINDING_KINDS] = {false};
  for (size_t i = 0; changes.count && i < all.count; i++)
    crowd_stays[all.items[i]->kind] |=
        !all.items[i]->to && all.items[i]->told == FST_TOLD_IN_CROWD;
  int status = 0;
  for (size_t i = 0; i < changes.count && status >= 0; i++) {
    const fst_finding *finding = changes.items[i];
    bool crowd = finding->told == FST_TOLD_IN_CROWD;
    if (!finding->to || finding->told == FST_UNTOLD ||
        (crowd && crowd_stays[finding->kind]))
      continue;
    crowd_stays[finding->kind] |= crowd;
    status = tell_closed(finding, audience);
  }
  for (size_t i = 0; i < all.count && status >= 0; i++)
    if (is_wanted(all.items[i], audience))
      status = tell_opened(findings, i, audience);
  return status;
}
