/* What commands such as `silence` ask of the daemon: small files in DataDir,
 * which wait there if it is not running. */
#pragma once

#include "core/base/duration.h"
#include "core/base/file.h"
#include "core/base/log.h"

typedef enum {
  FST_REQUEST_SILENCE,
  FST_REQUEST_RELEARN,
  FST_REQUEST_RETIRE,
  FST_REQUEST_LABEL, /* these two are undone by one without a text */
  FST_REQUEST_FALSE
} fst_request_kind;

typedef struct {
  fst_request_kind kind;
  fst_time time;     /* silence: until then, by the wall; relearn: since then */
  const char *fleet; /* NULL: all */
  const char *host, *slo, *text; /* may be NULL */
  int64_t incident;
  fst_time until; /* false: its trouble ran from `time` until then */
} fst_request;

/* `path` gets the file's name. The daemon removes it when it takes it. */
int fst_request_leave(const char *folder, const fst_request *request,
                      char path[FST_PATH_SIZE], fst_error *error);

/* Takes the requests that wait, oldest first. */
void fst_requests_take(const char *folder, const fst_logger *logger,
                       void (*obey)(void *context, const fst_request *request),
                       void *context);
