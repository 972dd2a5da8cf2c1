/* The earlier incidents that a new one is compared with. */
#pragma once

#include "core/incidents/incident.h"

enum { FST_MOST_KNOWN = 1000 };

typedef struct {
  int64_t id;
  fst_time from, to;
  char label[FST_LABEL_SIZE], false_reason[FST_LABEL_SIZE];
  fst_signature signatures[2]; /* at its first alert, and its last diagnosis */
} fst_known_incident;

/* Start it at zero, and free its items. */
typedef struct {
  fst_known_incident *items;
  size_t count, capacity;
} fst_known;

/* NULL if it is not known. */
fst_known_incident *fst_known_find(const fst_known *known, int64_t id);

/* The same, but makes room for a new one: the oldest without a label gives way.
 * NULL: out of memory. */
fst_known_incident *fst_known_add(fst_known *known, int64_t id);

/* Notes the incident as it is now, and sets its `similar`. */
int fst_known_compare(fst_known *known, fst_incident *incident);

/* "like incident 42 (label)", "like none before", or "" if it cannot tell. */
void fst_known_word(const fst_known *known, const fst_incident *incident,
                    char *buffer, size_t size);

/* Forgets those that ended before `time`. */
void fst_known_expire(fst_known *known, fst_time time);
