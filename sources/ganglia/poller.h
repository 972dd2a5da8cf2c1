/* Feeds a daemon's fleets from their Ganglia servers. */
#pragma once

#include "core/runtime/pollers.h"
#include "sources/ganglia/dump.h"

/* Sees each dump, on the thread that fetched it. */
typedef struct {
  void (*see)(void *context, const fst_dump *dump);
  void *context;
} fst_dump_observer;

/* `observer` may be NULL, and is borrowed. */
fst_poller fst_ganglia_poller(fst_dump_observer *observer);
