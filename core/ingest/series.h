/* One host's series: takes samples from its queue into the open step. */
#pragma once

#include "core/ingest/drops.h"
#include "core/ingest/queue.h"

typedef struct {
  uint64_t meaning : FST_MEANING_BITS;
  uint64_t reset : 1; /* the last sample was the first unknown one */
  uint64_t time : 63 - FST_MEANING_BITS; /* of the last sample */
  union {
    fst_value raw; /* a counter's last sample */
    /* A gauge may have many samples of one time, such as one for each request.
     * Copies count only once another value has shown that they are samples. */
    struct {
      uint32_t rows;        /* of the last time, behind `value` */
      uint32_t copies : 31; /* of the first of them, dropped so far */
      uint32_t differs : 1; /* rows of one time ever did */
    };
    double hosts_before; /* a site's count for a metric, in the last frame */
  };
  double value;   /* of the last time, as a gauge or a rate; NaN if unknown */
  double mean;    /* of the open step's known values */
  uint32_t count; /* how many they are */
  uint32_t interval;
} fst_series;

/* In the order of fst_catalog_compare. Start it at zero. */
typedef struct {
  fst_series *items;
  size_t count;
  size_t capacity;
  bool conflict; /* two samples of one series and time differed */
  bool reset;    /* a series may have `reset` set; for the owner to clear */
  size_t late;   /* samples that missed their step; for the owner to clear */
} fst_series_list;

/* What the hosts of a fleet share while they settle. */
typedef struct {
  fst_catalog *catalog;
  fst_drops *drops;
  fst_time start; /* of the open step */
  fst_time step;
  uint32_t *slots; /* scratch, with room for every meaning */
  fst_time *times; /* likewise */
} fst_settling;

/* When the series is two of its intervals overdue. */
static inline fst_time fst_series_expiry(const fst_series *series) {
  return (fst_time)series->time + 3 * (fst_time)series->interval;
}

/* Whether it has a sample in the step, or is held through it. */
static inline bool fst_series_is_live(const fst_series *series, fst_time start,
                                      fst_time step) {
  return (fst_time)series->time >= start ||
         fst_series_expiry(series) >= start + step;
}

/* A large fleet's series and samples do not fit the processor's cache, so each
 * host fetches the next one's while it works. */
typedef struct {
  const fst_series *series;
  const fst_queued *samples;
} fst_upcoming;

/* Takes in the samples before `until`, and says how many they were. `next` is
 * only prefetched. */
size_t fst_series_settle(fst_series_list *list, fst_queue *queue,
                         const fst_settling *settling, fst_time until,
                         fst_upcoming next);

/* Takes samples of one host and time into the open step without a queue, for as
 * long as each is the next of a plain series. `meanings` is by the batch's
 * series, and negative where it is unknown. Returns the first one not taken. */
const fst_sample *fst_series_take_run(fst_series_list *list,
                                      const fst_settling *settling,
                                      const int *meanings,
                                      const fst_sample *first,
                                      const fst_sample *end);

/* Whether the queue shows that no live series has more to send for the open
 * step. A missing sample in between may still be on its way, and says no. */
bool fst_series_moved_past(const fst_series_list *list, fst_queue *queue,
                           const fst_settling *settling);

/* Restores the order after series were appended to the `sorted` first. */
void fst_series_sort(fst_series_list *list, size_t sorted,
                     const fst_catalog *catalog);

/* Removes the series that expired before `time`. */
void fst_series_forget(fst_series_list *list, fst_catalog *catalog,
                       fst_time time);
