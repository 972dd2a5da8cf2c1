/* librrd, loaded when it is needed: it brings cairo, pango and glib along,
 * which a daemon should not carry for nothing. */
#pragma once

#include "core/base/error.h"

#include <rrd.h>
#include <rrd_client.h>

/* clang-format off */
#define FST_RRD_FUNCTIONS(X)                                                   \
  X(rrd_info_r) X(rrd_info_free) X(rrd_fetch_r) X(rrd_freemem)                 \
  X(rrd_get_error) X(rrd_clear_error)                                          \
  X(rrdc_is_any_connected) X(rrdc_connect) X(rrdc_flush) X(rrdc_disconnect)
/* clang-format on */

#define FST_RRD_MEMBER(name) __typeof__(name) *(name);

typedef struct {
  FST_RRD_FUNCTIONS(FST_RRD_MEMBER)
} fst_rrd_library;

/* It stays loaded, as glib cannot be unloaded. */
int fst_rrd_library_load(fst_rrd_library *library, fst_error *error);
