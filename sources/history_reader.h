/* Reads a fleet's History for a daemon. */
#pragma once

#include "core/engine/warm_start.h"

/* An fst_history_reader. */
int fst_history_read(const fst_history_pass *pass, fst_error *error);

/* The same inside collectd: see `connect_cache` in source.h. */
int fst_history_read_cached(const fst_history_pass *pass,
                            bool (*connect_cache)(const char *identifier),
                            fst_error *error);
