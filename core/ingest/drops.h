/* Samples that did not count in their step, by reason. */
#pragma once

#include <stdint.h>

typedef enum {
  FST_DROP_LATE,      /* its step had closed */
  FST_DROP_DUPLICATE, /* the series had a sample of that time */
  FST_DROP_AHEAD,     /* its host's clock is ahead of the fleet's */
  FST_DROP_LIMIT,     /* past MaxHosts, MaxMetrics or MaxSeries */
  FST_DROP_OVERLOAD,  /* a queue was full, or memory ran out */
  FST_DROP_COUNT
} fst_drop_reason;

typedef struct {
  uint64_t count[FST_DROP_COUNT];
} fst_drops;

static inline const char *fst_drop_name(fst_drop_reason reason) {
  static const char *const names[FST_DROP_COUNT] = {
      "late", "duplicate", "ahead", "limit", "overload"};
  return names[reason];
}
