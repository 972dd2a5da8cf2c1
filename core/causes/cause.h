/* One cause, as people and programs are told it. */
#pragma once

#include "core/causes/ranking.h"

enum { FST_CAUSE_NAME_SIZE = 160, FST_CAUSE_TEXT_SIZE = 640 };

typedef struct {
  char host[FST_CAUSE_NAME_SIZE];
  char metric[FST_CAUSE_NAME_SIZE];
  char instance[FST_CAUSE_NAME_SIZE]; /* behind a folded metric, or "" */
  double score;
  double usual;
  double now;       /* NaN: it went silent */
  bool host_silent; /* and so did the host's other metrics */
  size_t alike;     /* other hosts on which the same stands out */
  bool echo;        /* a likely effect of an earlier cause in its list */
  size_t echo_of;   /* that one's index */
} fst_cause;

/* Names that are too long are cut. */
fst_cause fst_cause_of(const fst_ranked *ranked, const char *host,
                       const char *metric, const char *instance);

/* Appends a few words, such as "db3 sdb disk_octets:write 12x usual". */
void fst_cause_append(const fst_cause *cause, char *buffer, size_t size);

/* Appends only the last of them, such as "12x usual" or "silent". */
void fst_cause_append_change(const fst_cause *cause, char *buffer, size_t size);

/* Adds its members to the open object. */
void fst_cause_describe(const fst_cause *cause, fst_json *json);
