/* The inside of an fst_slo, for the files of this folder alone. */
#pragma once

#include "core/slo/instances.h"
#include "core/slo/learner.h"
#include "core/slo/percentile.h"
#include "core/slo/slo.h"
#include "core/slo/subjects.h"

struct fst_slo {
  const fst_fleet_config *fleet;
  const fst_slo_config *config;
  int64_t horizon; /* in steps */
  double sign;     /* -1 if the limit is a minimum, and otherwise 1 */
  fst_labeller *labeller;

  fst_learner learner;
  fst_percentile percentile;
  fst_subject whole;    /* under Scope "fleet" */
  fst_host_table hosts; /* under Scope "host": pointers to subjects, NULL for a
                           host that was never judged */
  fst_host_table instances; /* of fst_instances */
  fst_inputs *inputs;
  bool has_reported; /* any subject, the SLO metric */

  /* Room for one step's work. */
  bool saw_value;
  fst_example *settled;
  fst_example *example;
  fst_outlook *outlooks;
  size_t outlook_capacity;
  char instance[200]; /* the fleet's outlook's */
};

/* What all the subjects of a step share. */
typedef struct {
  const fst_frame *frame;
  int64_t tick;
  int64_t stride; /* a subject gives an example every so many steps */
  double limit;
} fst_slo_step_facts;

/* Fills slo->example and the outlook's predictions, for the subject of `host`,
 * or for the fleet if that is -1. Returns 1, 0 if no metric had a value, or
 * -ENOMEM. */
int fst_slo_predict(fst_slo *slo, fst_subject *subject, int host,
                    const fst_slo_step_facts *step, const fst_label *label,
                    fst_outlook *outlook);

/* The subject in an item of `hosts`, a new one if need be. NULL: no memory. */
fst_subject *fst_slo_subject_in(void *item, const char *name);

/* NaN while a percentile has too few values. */
double fst_slo_limit(const fst_slo *slo);
