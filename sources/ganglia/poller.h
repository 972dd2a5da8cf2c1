/* Feeds a daemon's fleets from their Ganglia servers. */
#pragma once

#include "core/runtime/pollers.h"
#include "sources/ganglia/dump.h"

/* Sees each dump, on the thread that fetched it. */
typedef struct {
  void (*see)(void *context, const fst_dump *dump);
  void *context;
} fst_dump_observer;

/* See fst_poller_kind. The context is an observer, or NULL. */
size_t fst_ganglia_count(const fst_fleet_config *fleet);
bool fst_ganglia_same(const fst_fleet_config *a, const fst_fleet_config *b);
void fst_ganglia_poll(fst_polling *polling, void *context);
