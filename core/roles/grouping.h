/* Sorts hosts into roles, from what is known of each. */
#pragma once

#include "core/base/names.h"

#include <stdbool.h>

enum {
  FST_ROLE_SIZE = 128,
  FST_PROFILE_LEVELS = 12,
  FST_PROFILE_APPLICATIONS = 64
};

typedef struct {
  const char *host;
  char role[FST_ROLE_SIZE];
  bool given;                       /* by a Role line */
  bool by_levels;                   /* its role was split off by them */
  bool guessed;                     /* see fst_role */
  uint64_t applications;            /* a bit for each that it has metrics of */
  float levels[FST_PROFILE_LEVELS]; /* about a day's means; NaN if unknown */
  float hours;                      /* behind them, up to a day's */
} fst_profile;

/* What the bits and the levels of all the profiles stand for. */
typedef struct {
  fst_names *applications;
  fst_names *levels; /* metrics */
} fst_profile_keys;

/* The name without its domain, numbers and generated parts: "web" for
 * "web-03.example.com". It may be empty. */
void fst_name_stem(const char *host, char stem[FST_ROLE_SIZE]);

/* Sets each profile's role. The ones that they had settle close calls. */
int fst_group_hosts(fst_profile *const *profiles, size_t count,
                    const fst_profile_keys *keys);
