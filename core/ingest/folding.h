/* Which metric a series belongs to, when a host has many cores or disks. */
#pragma once

#include "core/config/config.h"
#include "core/ingest/batch.h"

typedef enum {
  FST_DEVICE_PLAIN,
  FST_DEVICE_PARTITION, /* left out if its disk reports */
  FST_DEVICE_STACKED    /* built on other disks: left out if any reports */
} fst_device;

typedef struct {
  char metric[FST_NAME_SIZE];
  char instance[FST_NAME_SIZE]; /* "" if the series is not folded */
  fst_fold_by by;
  fst_device device;
} fst_folding;

/* Applies the fleet's own rules, and then, to a collectd identifier, the
 * default table. */
void fst_folding_find(const fst_fleet_config *config, const char *series,
                      bool identifier, fst_folding *folding);

/* Whether "sda1" or "nvme0n1p2" is a partition of `disk`. */
bool fst_is_partition_of(const char *partition, const char *disk);
