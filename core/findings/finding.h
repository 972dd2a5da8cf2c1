/* Something about one host that an operator would want to know. */
#pragma once

#include "core/base/duration.h"

/* The most pressing first. */
typedef enum {
  FST_FINDING_FILLING,
  FST_FINDING_SILENT,
  FST_FINDING_GROWING,
  FST_FINDING_ODD,
  FST_FINDING_UNUSUAL,
  FST_FINDING_KINDS
} fst_finding_type;

/* How its notification went out, so that it is closed in the same way. */
typedef enum { FST_UNTOLD, FST_TOLD_ALONE, FST_TOLD_IN_CROWD } fst_told;

typedef struct {
  uint64_t id; /* from 1 up; kept across restarts */
  /* The same thing on many hosts shares a group: the id of its first. */
  uint64_t group;
  fst_finding_type kind;
  char *host;
  char *metric;   /* the one that raised it; "" for a silent host */
  char *instance; /* the file system or disk, or "" */
  char *text;     /* one line, without the host's name; kept up to date */
  fst_time since; /* when it seems to have begun */
  fst_time from;  /* when it was raised */
  fst_time until; /* when it was last seen to hold */
  fst_time to;    /* when it was closed; 0 while it is open */
  fst_time eta;   /* how long until it is full, as last judged; or -1 */
  double origin;  /* the level that a growing or filling one began at */
  fst_told told;
} fst_finding;

typedef struct {
  const fst_finding *const *items;
  size_t count;
} fst_finding_list;

/* "filling", "silent", "growing", "odd" or "unusual" */
const char *fst_finding_type_name(fst_finding_type kind);

/* FST_FINDING_KINDS if there is none of that name. */
fst_finding_type fst_finding_type_find(const char *name);
