/* Findings as lines for people, from their JSON. */
#pragma once

#include "core/codec/json.h"

#include <stdio.h>

typedef struct {
  yajl_val finding; /* the most pressing of those on the line */
  size_t host_count;
  char hosts[160]; /* "db3", or "web1, web2 and 15 more" */
  char text[320];  /* a closed or an unusual one begins with its times */
} cli_finding_line;

typedef struct {
  cli_finding_line *items; /* the caller frees it */
  size_t count;
  size_t open; /* these come first, by kind; then the closed, latest first */
} cli_finding_lines;

/* `findings` is an array. The same on three hosts or more is one line. */
int cli_finding_lines_make(yajl_val findings, cli_finding_lines *lines);

/* Prints lines in two columns, each after `indent`. */
void cli_finding_lines_print(const cli_finding_line *lines, size_t count,
                             const char *indent);
