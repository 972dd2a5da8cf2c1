/* The page of `fleetstate report` and `fleetstate serve`: one JSON document
 * describes the fleets, and the page's script draws it. */
#pragma once

#include "cli/common/daemon.h"
#include "core/incidents/journal.h"

#include <sys/stat.h>

/* A report has this many of the latest incidents. */
enum { REPORT_INCIDENTS = 100 };

/* Opens the document, and adds what does not depend on the fleets. `input` is
 * NULL for a daemon. */
void report_begin(const cli_args *args, const char *input, fst_json *json);

/* Writes the page around a finished document. */
void report_write_page(const char *document, FILE *file);

/* Adds text from outside, such as a path, as valid UTF-8. It may be NULL. */
void report_describe_text(fst_json *json, const char *key, const char *text);

/* One of the daemon's files, which is parsed again only when it has changed. */
typedef struct {
  cli_daemon content;
  struct stat seen;
  bool loaded;
} report_file;

/* Start it at zero, with `args`. */
typedef struct {
  const cli_args *args;
  report_file present, past; /* status.json and report.json */
} report_daemon;

void report_daemon_release(report_daemon *daemon);

/* Brings `present` up to date. */
int report_daemon_refresh(report_daemon *daemon, fst_error *error);

/* What one view of the live page needs. Each may be NULL; without `fleet`, it
 * gets only the present. */
typedef struct {
  const char *fleet, *slo, *host, *incident;
  const char *stamp; /* of the past that the page has already */
} report_view;

/* Adds "fleets" to the document: all there is, if `view` is NULL. */
int report_daemon_describe(report_daemon *daemon, const report_view *view,
                           fst_json *json, fst_error *error);

/* The page, before and after its data. The build makes them from
 * cli/report/page. */
extern const unsigned char report_page_head[], report_page_tail[];
