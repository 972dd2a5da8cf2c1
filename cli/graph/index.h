/* index.html: all pictures below each other, on one time axis. */
#pragma once

#include <stdio.h>

/* `warning` may be empty. */
void graph_index_begin(FILE *page, const char *warning);
void graph_index_heading(FILE *page, const char *fleet, const char *subject);

/* `path` is relative to the page; `words` stand for the picture. */
void graph_index_picture(FILE *page, const char *path, const char *words);
