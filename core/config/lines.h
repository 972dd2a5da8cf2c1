/* Options whose lines hold several words that belong together. */
#pragma once

#include "core/base/pattern.h"

typedef struct {
  char **words; /* as they were written, without the option's name */
  size_t count;
  fst_patterns patterns; /* Role and Capacity: the words that are patterns */
  double number;         /* Capacity */
} fst_line;

/* Start it at zero. */
typedef struct {
  fst_line *items;
  size_t count;
  size_t capacity;
} fst_lines;

/* Checks a line's words, and fills in its other fields. */
typedef int (*fst_line_reader)(fst_line *line, fst_error *error);

int fst_lines_add(fst_lines *lines, const char *const *words, size_t count,
                  fst_line_reader read, fst_error *error);
void fst_lines_release(fst_lines *lines);

/* One regex whose group is the role's name, or a name and then patterns. */
int fst_line_read_role(fst_line *line, fst_error *error);

/* A caller, and then those that it depends on. */
int fst_line_read_calls(fst_line *line, fst_error *error);

/* A pattern and a positive number. */
int fst_line_read_capacity(fst_line *line, fst_error *error);

/* A metric's name and its PromQL. */
int fst_line_read_query(fst_line *line, fst_error *error);

/* One word, "Name: value". */
int fst_line_read_header(fst_line *line, fst_error *error);

/* Any number of http or https addresses. */
int fst_line_read_urls(fst_line *line, fst_error *error);

/* The message does not repeat the text, which may hold a password. */
int fst_url_check(const char *text, fst_error *error);
