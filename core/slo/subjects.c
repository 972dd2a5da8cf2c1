#include "core/slo/subjects.h"

#include <string.h>

/* Trends start with the credit of this many true announcements, and the last so
 * many count. */
enum { CREDIT = 3, MEMORY = 30 };

fst_subject fst_subject_start(const char *name) {
  return (fst_subject){.hash = name ? fst_hash(name, strlen(name)) : 0};
}

void fst_subject_release(fst_subject *subject) {
  fst_examples_drop_before(&subject->waiting, INT64_MAX);
  fst_label_state_release(&subject->label);
  fst_forecaster_free(subject->forecaster);
}

double fst_subject_trust(const fst_subject *subject) {
  return fmin((subject->came + CREDIT) / (subject->announced + CREDIT), 1);
}

void fst_subject_learn(fst_subject *subject, const fst_example *example,
                       bool violated, double weight) {
  if (example->peak.size > 0 && isfinite(example->outcome))
    fst_peak_record_learn(&subject->record, &example->peak, example->outcome,
                          weight);
  if (!(example->announced > 0))
    return;
  double keep = exp(-weight * example->announced / MEMORY);
  subject->announced = keep * subject->announced + weight * example->announced;
  subject->came = keep * subject->came + weight * violated;
}
