/* A small read-only HTTP server, in the calling thread. */
#pragma once

#include "core/config/addresses.h"

#include <stdio.h>

typedef struct serve_request serve_request;

/* A value of the query string, or NULL. */
const char *serve_parameter(const serve_request *request, const char *name);

typedef struct {
  unsigned status; /* 0: memory ran out */
  const char *type;
} serve_reply;

typedef struct {
  /* Is called once the server listens. */
  void (*ready)(void *context);
  /* Answers GET and HEAD. */
  serve_reply (*answer)(void *context, const char *path,
                        const serve_request *request, FILE *body);
  void *context;
} serve_site;

/* Serves until SIGINT or SIGTERM. */
int serve_http(const fst_address *address, const serve_site *site,
               fst_error *error);
