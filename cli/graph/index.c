#include "cli/graph/index.h"

#include "cli/common/palette.h"
#include "core/base/text.h"

#include <ctype.h>
#include <string.h>

static void put_text(FILE *page, const char *text) {
  char clean[4096] = "";
  fst_text_append(clean, sizeof clean, "%s", text);
  fst_text_clean(clean);
  for (const char *at = clean; *at; at++)
    if (strchr("&<>\"", *at))
      fprintf(page, "&#%d;", *at);
    else
      fputc(*at, page);
}

void graph_index_begin(FILE *page, const char *warning) {
  fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, "
        "initial-scale=1\">\n"
        "<title>fleetstate graphs</title>\n"
        "<style>\n:root { color-scheme: light dark; font-family: sans-serif }\n"
        "img { display: block; max-width: 100%; margin-bottom: 1em }\n"
        "h2 { overflow-wrap: anywhere }\n"
        "p { color: " CLI_VIOLATION_COLOUR "; font-weight: bold }\n"
        "@media (prefers-color-scheme: dark) {\n"
        "  img { filter: invert(0.92) hue-rotate(180deg) }\n"
        "  p { color: #ff8f75 }\n}\n</style>\n",
        page);
  if (*warning) {
    fputs("<p>", page);
    put_text(page, warning);
    fputs("</p>\n", page);
  }
}

void graph_index_heading(FILE *page, const char *fleet, const char *subject) {
  fputs("<h2>Fleet ", page);
  put_text(page, fleet);
  fprintf(page, ": %s</h2>\n", subject);
}

static void put_address(FILE *page, const char *path) {
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    if (isalnum(*at) || strchr("/-_.", *at))
      fputc(*at, page);
    else
      fprintf(page, "%%%02X", *at);
}

/* The link shows it at full size, for a phone. */
void graph_index_picture(FILE *page, const char *path, const char *words) {
  fputs("<a href=\"", page);
  put_address(page, path);
  fputs("\"><img src=\"", page);
  put_address(page, path);
  fputs("\" alt=\"", page);
  put_text(page, words);
  fputs("\"></a>\n", page);
}
