/* collectd loads each module with local symbols, so the handle that joins our
 * two lives in the shared library. */
#pragma once

#include "core/runtime/intake.h"

/* NULL unless the engine runs. */
extern fst_intake *_Atomic fst_collectd_intake;
