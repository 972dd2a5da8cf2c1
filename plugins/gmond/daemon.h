/* gmond's headers, in the order that they need. */
#pragma once

#include <gm_metric.h>

#include <ganglia.h>
