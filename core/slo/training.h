/* When an SLO's learner trains, and the job that does it. */
#pragma once

#include "core/slo/learner.h"

/* The training that is due, or NULL; also if memory ran out. */
fst_job *fst_training_take(fst_learner *learner);
