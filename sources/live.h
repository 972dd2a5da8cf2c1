/* The kinds of server that a daemon can poll. */
#pragma once

#include "sources/ganglia/poller.h"

/* `observer` sees Ganglia's dumps. It may be NULL, and is borrowed. */
fst_poller fst_live_sources(fst_dump_observer *observer);
