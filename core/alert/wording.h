/* The one line of a notification. Each function appends to the message. */
#pragma once

#include "core/alert/notice.h"

/* "checkout: 82% risk that response_time passes 0.2 within 5m" */
void fst_word_change(fst_notice *notice, const fst_slo_config *slo,
                     fst_condition before);

/* The hosts that one fleet message stands for. */
typedef struct {
  size_t failing;
  size_t warned;
  const char *examples[3]; /* the first may be NULL too */
} fst_crowd;

/* "checkout: 12 hosts fail and 3 are at risk, such as web1, web2" */
void fst_word_crowd(fst_notice *notice, const fst_slo_config *slo,
                    const fst_crowd *crowd);

/* "; db3 sdb disk_octets:write 12x usual; fleet in state 3", as far as it fits.
 */
void fst_word_context(fst_notice *notice);

const char *fst_condition_name(fst_condition condition);
