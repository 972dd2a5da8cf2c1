/* Feeds a daemon's fleets from their Prometheus servers. */
#pragma once

#include "core/runtime/pollers.h"

/* See fst_poller_kind. */
size_t fst_prometheus_count(const fst_fleet_config *fleet);
void fst_prometheus_poll(fst_polling *polling, void *context);
