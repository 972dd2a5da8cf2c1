#include "plugins/collectd/joint.h"

fst_intake *_Atomic fst_collectd_intake;
