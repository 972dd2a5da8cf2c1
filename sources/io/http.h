/* An HTTP client for one server, over libcurl. One thread at a time. */
#pragma once

#include "core/base/duration.h"
#include "core/base/job.h"
#include "core/config/lines.h"

/* The strings are borrowed, and all but `url` may be NULL. */
typedef struct {
  const char *url; /* http or https; may hold a user and a password */
  fst_time timeout;
  const char *content_type; /* NULL: a form */
  const fst_lines *headers;
  /* The files are read again for each post, so secrets can be rotated. */
  const char *user, *password_file, *token_file;
  const char *ca_file, *certificate_file, *key_file;
  bool unverified;
  bool http_1_0;
} fst_http_options;

typedef struct fst_http fst_http;

int fst_http_new(const fst_http_options *options, fst_http **http,
                 fst_error *error);
void fst_http_free(fst_http *http);

/* The URL without its user, password and query. */
const char *fst_http_name(const fst_http *http);

typedef struct {
  const char *path; /* put after that of the URL, unless it ends so already */
  const char *body;
  /* May be NULL. Gets the body of a successful answer, piece by piece. A
   * negative return ends the post. */
  int (*take)(void *context, const char *bytes, size_t size, fst_error *error);
  void *context;

  bool refused;     /* its status ended the post */
  long code;        /* the HTTP status, or 0 */
  char start[1024]; /* of a body that was not taken, with our secrets masked */
} fst_http_request;

/* Posts a few at a time, and ends at the first failure: -EAGAIN if it may well
 * pass (no connection, a timeout, a server's fault, a refused login), and
 * -EPROTO if the server rejects the request itself. */
int fst_http_post(fst_http *http, fst_http_request *requests, size_t count,
                  const fst_cancel *cancel, fst_error *error);

/* Percent-encoded. The caller frees it; NULL if memory runs out. */
char *fst_http_escape(const char *text);
