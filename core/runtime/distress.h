/* How a daemon that cannot write its status tells the commands why: by a lock
 * on one byte of DataDir itself, whose offset is the cause. That needs no space
 * and no right to write, and it ends with the daemon. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>

/* A cause is an errno, or this: the settings have a mistake. */
enum { FST_DISTRESS_OFF = 4096 };

/* Start it at zero. */
typedef struct {
  int cause;
  int folder; /* open while there is a cause */
} fst_distress;

/* A cause of 0 ends it. */
void fst_distress_set(fst_distress *distress, const char *folder, int cause);

/* Also leaves `why` in the folder, if it can. */
void fst_distress_set_off(fst_distress *distress, const char *folder,
                          const char *why);

/* False if no daemon is in distress there. */
bool fst_distress_read(const char *folder, fst_error *why);
