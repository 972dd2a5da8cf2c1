/* The values that a step publishes, under collectd's identifiers. */
#pragma once

#include "core/engine/results.h"
#include "core/ingest/drops.h"

/* HOST/fleetstate[-INSTANCE]/TYPE[-TYPE_INSTANCE]. Each part fits 127 bytes. */
typedef struct {
  const char *host;
  const char *instance;
  const char *type;
  const char *type_instance;
  fst_time time; /* the end of the step */
  fst_time interval;
  size_t count;
  double values[3];
} fst_output;

typedef void (*fst_output_taker)(void *context, const fst_output *output);

/* Start it at zero. It remembers which metrics are published, and as what. */
typedef struct {
  uint64_t layout;
  char **identifiers; /* by the frame's metric; NULL if not published */
  size_t count;
} fst_publisher;

void fst_publisher_release(fst_publisher *publisher);

int fst_publish(fst_publisher *publisher, const fst_results *results,
                const fst_drops *drops, fst_output_taker take, void *context);

enum { FST_PART_SIZE = 128 };

/* Where a notice comes from, in the terms of fst_output. */
typedef struct {
  char host[FST_PART_SIZE];
  char instance[FST_PART_SIZE];
  const char *type;
  char type_instance[FST_PART_SIZE];
} fst_origin;

fst_origin fst_origin_of(const fst_config *config, const fst_notice *notice);

enum { FST_LINK_SIZE = 2048 };

/* The notice's place on the live page. False if there is no PageURL. */
bool fst_notice_link(const fst_config *config, const fst_notice *notice,
                     char link[FST_LINK_SIZE]);

/* What a notice tells programs beside its message. */
typedef struct {
  const char *name;
  const char *text; /* NULL for a number */
  double number;
} fst_detail;

/* Gives `take` each detail that is known. */
void fst_notice_details(const fst_notice *notice,
                        void (*take)(void *context, const fst_detail *detail),
                        void *context);
