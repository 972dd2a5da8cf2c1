#include "sources/prometheus/freshness.h"

#include <stdlib.h>
#include <string.h>

/* A silent host is remembered for this long. */
#define MEMORY (FST_DAY + FST_HOUR)

typedef struct {
  fst_time newest; /* sample; 0 before the first */
  fst_time gap;    /* before that one, or 0 */
} pace;

typedef struct {
  pace before, after; /* the page */
  size_t row;         /* in `intervals`, from 1; 0 if it is silent throughout */
} host_state;

struct fst_freshness {
  fst_names *hosts;
  host_state *states; /* by host */
  size_t state_capacity;
  uint32_t *intervals; /* a row of the page's length; 0 is a repeated point */
  size_t interval_capacity;
  fst_time usual; /* the last interval of any host, for one that is new */
  fst_time scrape;
};

fst_freshness *fst_freshness_new(void) {
  fst_freshness *freshness = calloc(1, sizeof *freshness);
  if (freshness && (freshness->hosts = fst_names_new()))
    return freshness;
  free(freshness);
  return NULL;
}

void fst_freshness_free(fst_freshness *freshness) {
  if (!freshness)
    return;
  fst_names_free(freshness->hosts);
  free(freshness->states);
  free(freshness->intervals);
  free(freshness);
}

/* The time until the host's next sample is due; 0 if this one is not new. */
static uint32_t follow(fst_freshness *freshness, pace *host,
                       const fst_sample *probed, fst_time step) {
  double seconds = probed->value.gauge;
  if (!(seconds > 0 && seconds < fst_seconds(FST_TIME_MAX)))
    return 0;
  fst_time sampled = llround(seconds * FST_SECOND);
  if (sampled <= host->newest)
    return 0;
  fst_time gap = host->newest ? sampled - host->newest : 0;
  /* The shorter of two gaps, as the longer may be an outage. */
  fst_time interval = host->gap          ? FST_MIN(gap, host->gap)
                      : freshness->usual ? freshness->usual
                                         : gap;
  if (host->gap)
    freshness->usual = interval;
  *host = (pace){sampled, gap};
  return FST_MAX(FST_MIN(interval, FST_DAY), step);
}

int fst_freshness_learn(fst_freshness *freshness, const fst_answer *probe,
                        const fst_names *hosts, fst_page page) {
  for (size_t i = 0; i < freshness->state_capacity; i++) {
    freshness->states[i].after = freshness->states[i].before;
    freshness->states[i].row = 0;
  }
  freshness->scrape = 0;
  size_t rows = 0;
  host_state *host = NULL;
  for (size_t i = 0; i < probe->count; i++) {
    const fst_sample *sample = &probe->samples[i];
    if (!host || sample->host != sample[-1].host) {
      int number =
          fst_names_add(freshness->hosts, fst_names_get(hosts, sample->host));
      if (number < 0 ||
          FST_RESERVE(freshness->states, freshness->state_capacity,
                      number + 1) < 0 ||
          FST_RESERVE(freshness->intervals, freshness->interval_capacity,
                      (rows + 1) * page.count) < 0)
        return -ENOMEM;
      memset(freshness->intervals + rows * page.count, 0,
             page.count * sizeof *freshness->intervals);
      host = &freshness->states[number];
      host->row = ++rows;
    }
    uint32_t interval = follow(freshness, &host->after, sample, page.step);
    ptrdiff_t at = fst_page_index(page, sample->time);
    if (at < 0)
      continue;
    freshness->intervals[(rows - 1) * page.count + at] = interval;
    freshness->scrape = FST_MAX(freshness->scrape, interval);
  }
  return 0;
}

void fst_freshness_advance(fst_freshness *freshness, fst_time now) {
  for (size_t i = 0; i < freshness->state_capacity; i++) {
    host_state *host = &freshness->states[i];
    *host = (host_state){.before = host->after, .after = host->after};
    if (host->after.newest && host->after.newest < now - MEMORY) {
      fst_names_remove(freshness->hosts, i);
      *host = (host_state){0};
    }
  }
}

fst_time fst_freshness_scrape(const fst_freshness *freshness) {
  return freshness->scrape;
}

void fst_freshness_apply(const fst_freshness *freshness, fst_answer *answer,
                         const fst_names *hosts, fst_page page) {
  size_t kept = 0;
  uint32_t last_host = UINT32_MAX;
  const host_state *host = NULL;
  for (size_t i = 0; i < answer->count; i++) {
    fst_sample sample = answer->samples[i];
    if (sample.host != last_host && freshness) {
      last_host = sample.host;
      int number =
          fst_names_find(freshness->hosts, fst_names_get(hosts, last_host));
      host = number >= 0 && (size_t)number < freshness->state_capacity
                 ? &freshness->states[number]
                 : NULL;
    }
    ptrdiff_t at = fst_page_index(page, sample.time);
    if (at < 0 || (host && !host->row))
      continue;
    sample.time = page.start + at * page.step;
    sample.interval =
        host ? freshness->intervals[(host->row - 1) * page.count + at]
             : page.step;
    if (sample.interval)
      answer->samples[kept++] = sample;
  }
  answer->count = kept;
}
