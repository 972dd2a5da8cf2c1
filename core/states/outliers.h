/* The hosts that have lately least resembled the rest of the fleet. */
#pragma once

#include "core/codec/codec.h"
#include "core/codec/json.h"
#include "core/frame/frame.h"

#define FST_ODD_HOSTS_WATCHED 16

typedef struct {
  char host[256];
  char metric[256]; /* in which it differed most, when it last stood out */
  double value;
  double others; /* their mean */
  double score;  /* about 1 for an ordinary host */
} fst_odd_host;

/* Start it at zero. */
typedef struct {
  fst_odd_host hosts[FST_ODD_HOSTS_WATCHED]; /* oddest first */
  size_t count;
} fst_outliers;

void fst_outliers_add(fst_outliers *outliers, const fst_frame *frame);

/* How many of the first hosts are odd enough to mention. */
size_t fst_outliers_notable(const fst_outliers *outliers);

/* Adds "odd_hosts" to the open object. */
void fst_outliers_describe(const fst_outliers *outliers, fst_json *json);

void fst_outliers_codec(fst_codec *codec, fst_outliers *outliers);
