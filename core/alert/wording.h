/* The one line of a notification. Each function appends to the message. */
#pragma once

#include "core/alert/alerts.h"

/* "checkout: 82% risk that response_time passes 0.2 within 5m" */
void fst_word_change(fst_notice *notice, const fst_slo_config *slo,
                     const fst_alert *subject);

/* "checkout cannot be judged: response_time has not been reported for 10m", or
 * that it can be again. `subject` may be NULL. */
void fst_word_blindness(fst_notice *notice, const fst_slo_config *slo,
                        const fst_alert *subject, fst_time duration);

/* For an alert that ends without a recovery. `absent`: for how long its host
 * has been silent, if it is now `forgotten` or else retired; otherwise 0. */
void fst_word_closing(fst_notice *notice, fst_time absent, bool forgotten);

/* The next two append to a buffer of FST_MESSAGE_SIZE. */

/* "response_time has not been reported for 10m"; a `duration` of 0 is left out.
 * `subject` may be NULL. */
void fst_word_no_value(char *text, const fst_slo_config *slo,
                       const fst_alert *subject, fst_time duration);

/* "db3 / passes 95% in about 5h (3h to 9h), rising 4 points an hour", or
 * nothing if the value is not heading there. */
void fst_word_time_left(char *text, const fst_slo_config *slo,
                        const fst_outlook *outlook);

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
