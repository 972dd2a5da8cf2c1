/* Reads a span of time from servers with Prometheus's query_range, page by
 * page. One thread at a time. */
#pragma once

#include "core/base/job.h"
#include "core/base/log.h"
#include "core/config/config.h"
#include "core/ingest/batch.h"

typedef struct {
  fst_time step;
  const fst_cancel *cancel;
  fst_logger logger;
  bool tolerant; /* a rejected query is logged, and the others go on */
} fst_client_options;

typedef struct fst_client fst_client;

fst_client *fst_client_new(const fst_client_options *options);
void fst_client_free(fst_client *client);

/* Adds a server and its queries. `config` is borrowed. */
int fst_client_add(fst_client *client, const fst_prometheus_config *config,
                   fst_error *error);

/* One server's address, without secrets. */
const char *fst_client_name(const fst_client *client);

/* Replaces the batch's samples with those of the next steps from `*next` up to
 * `last`, in time order, and moves `*next` past them. A failure leaves it. */
int fst_client_fetch(fst_client *client, fst_time *next, fst_time last,
                     fst_batch *batch, fst_error *error);

/* Logs the queries that have matched nothing so far. If that is all of them it
 * fails instead. */
int fst_client_check_matches(fst_client *client, fst_error *error);
