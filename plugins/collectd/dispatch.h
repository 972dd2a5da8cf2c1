/* The engine's values and notices, as collectd's. */
#pragma once

#include "core/runtime/outbox.h"

/* Registers the types of types.db that the daemon lacks. */
void register_types(void);

void dispatch_all(fst_outbox *outbox, const fst_config *config);
