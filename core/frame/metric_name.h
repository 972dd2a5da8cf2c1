/* Metrics' names, shortened for messages. */
#pragma once

#include <stddef.h>

/* The end of `metric` that still says what it is. It leaves out a plugin that
 * the type repeats, or that only carries a gauge: "disk/disk_ops" is
 * "disk_ops", and "statsd/gauge-queue" is "queue". Other plugins stay, as
 * "percent-used" could be of memory or of swap. */
const char *fst_metric_short(const char *metric);

/* The same as plain words, for a title: "cpu/percent-user" is "cpu user". */
void fst_metric_words(const char *metric, char *buffer, size_t size);
