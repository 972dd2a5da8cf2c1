/* Prometheus repeats a series' last sample for five minutes, and a rate lasts
 * as long as its window. So a probe asks for the time of each host's newest
 * sample, and a host's point counts only where that time has moved. */
#pragma once

#include "sources/prometheus/answer.h"

/* The times that are asked for: `count` of them, `step` apart. */
typedef struct {
  fst_time start, step;
  size_t count;
} fst_page;

/* A time's number in the page, or -1. */
static inline ptrdiff_t fst_page_index(fst_page page, fst_time time) {
  fst_time offset = time - page.start + page.step / 2;
  return offset >= 0 && offset < (fst_time)page.count * page.step
             ? offset / page.step
             : -1;
}

typedef struct fst_freshness fst_freshness;

fst_freshness *fst_freshness_new(void);
void fst_freshness_free(fst_freshness *freshness);

/* Takes the probe's answer for a page; it may begin earlier, and the same times
 * may be given again. `hosts` has the names of its samples. */
int fst_freshness_learn(fst_freshness *freshness, const fst_answer *probe,
                        const fst_names *hosts, fst_page page);

/* Goes on to the next page. */
void fst_freshness_advance(fst_freshness *freshness, fst_time now);

/* The longest time between a host's samples in the page, or 0. */
fst_time fst_freshness_scrape(const fst_freshness *freshness);

/* Removes the repeated points of an answer for that page, and sets the others'
 * intervals. Hosts that the probe never saw lose none, nor any if it is NULL.
 */
void fst_freshness_apply(const fst_freshness *freshness, fst_answer *answer,
                         const fst_names *hosts, fst_page page);
