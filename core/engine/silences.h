/* The silences that people asked for: of a fleet, an SLO, a host, or one host
 * in one SLO. */
#pragma once

#include "core/codec/codec.h"
#include "core/codec/json.h"
#include "core/config/config.h"
#include "core/frame/frame.h"

enum { FST_MOST_SILENCES = 2000 };

/* As it is asked for. The strings may be NULL. */
typedef struct {
  const char *host; /* a pattern */
  const char *slo;  /* its name, or its template's */
  const char *reason;
  fst_time end; /* by the wall */
} fst_silence;

typedef struct fst_kept_silence fst_kept_silence;

/* Start it at zero. */
typedef struct {
  fst_kept_silence *items;
  size_t count, capacity;
  bool *muted; /* room for fst_silences_hosts */
  size_t muted_capacity;
} fst_silences;

void fst_silences_release(fst_silences *silences);

/* Replaces the one with the same host and SLO. */
int fst_silences_add(fst_silences *silences, const fst_silence *silence,
                     fst_error *error);

/* A silence is asked for by the wall, and kept in the fleet's time. This gives
 * the new ones their end in that time, and all of them if it has `jumped`. True
 * if anything changed. */
bool fst_silences_place(fst_silences *silences, fst_time wall, fst_time now,
                        bool jumped);

/* Whether the step from `start` is silent for all of an SLO, or for all of the
 * fleet if `slo` is NULL. */
bool fst_silences_cover(const fst_silences *silences, const fst_slo_config *slo,
                        fst_time start);

/* The same for one host. */
bool fst_silences_cover_host(const fst_silences *silences, const char *host,
                             fst_time start);

/* By the frame's hosts, which are silent by name; NULL if none is. Valid until
 * the next call. */
const bool *fst_silences_hosts(fst_silences *silences,
                               const fst_slo_config *slo,
                               const fst_frame *frame);

/* Adds "silenced_until" and "silences" to the open object. */
void fst_silences_describe(const fst_silences *silences, fst_time now,
                           fst_json *json);

/* Version 1 had one silence, of the fleet. */
void fst_silences_codec(fst_silences *silences, fst_codec *codec);
