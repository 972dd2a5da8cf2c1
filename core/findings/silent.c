#include "core/findings/detectors.h"

#include "core/base/array.h"

/* A host that reboots is back by then. */
#define PATIENCE (5 * FST_MINUTE)
enum { PATIENCE_IN_STEPS = 10 };

int fst_detect_silent(const fst_view *view) {
  const fst_frame *frame = view->frame;
  fst_time patience = FST_MIN(PATIENCE, PATIENCE_IN_STEPS * frame->step);
  int status = 0;
  for (size_t i = 0; i < frame->absence_count && status >= 0; i++) {
    const fst_absence *absence = &frame->absences[i];
    /* A lost site has an alert of its own. */
    if (!absence->lost || absence->site ||
        view->now - absence->heard < patience)
      continue;
    /* The words change only with the day. */
    if (!fst_period_ended(frame->start, view->now, FST_HOUR) &&
        fst_ledger_renew(view->ledger, FST_FINDING_SILENT, absence->name, ""))
      continue;
    fst_claim claim =
        fst_claim_new(FST_FINDING_SILENT, absence->name, "", absence->heard);
    fst_text_append(claim.text, sizeof claim.text, "silent since %s",
                    fst_moment_text(absence->heard, view->now).text);
    status = fst_ledger_claim(view->ledger, &claim);
  }
  return status;
}
