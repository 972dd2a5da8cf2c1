#include "plugins/collectd/shared_intake.h"

fst_intake *_Atomic fst_collectd_intake;
