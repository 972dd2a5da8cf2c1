/* Each host's mean over one of the states' steps. Their deviation is the same
 * whether the step was recorded as one row or as many, which the mean of the
 * rows' deviations is not: noise from row to row swells that.
 *
 * A large fleet is judged on a sample of its hosts. */
#pragma once

#include "core/codec/codec.h"
#include "core/frame/frame.h"

enum { FST_SAMPLED_HOSTS = 256 };

/* Of one metric, by sampled host. Start it at zero. */
typedef struct {
  double sums[FST_SAMPLED_HOSTS];
  uint32_t counts[FST_SAMPLED_HOSTS];
  double deviations, frames; /* the sample's, summed over the frames */
} fst_host_means;

/* Enters the frame's hosts in `sample`, which is empty at a step's start, and
 * adds their values to `means`: by the frame's metric, NULL where unwanted. */
int fst_host_means_add(fst_names *sample, const fst_frame *frame,
                       fst_host_means *const *means);

/* The deviation of the hosts' means over the mean of the frames' deviations; 1
 * if that is not known. */
double fst_host_means_ratio(const fst_host_means *means, size_t hosts);

void fst_host_means_codec(fst_host_means *means, size_t hosts,
                          fst_codec *codec);
