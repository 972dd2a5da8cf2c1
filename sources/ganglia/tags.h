/* Cuts Ganglia's XML into tags as it streams by.
 *
 * Ganglia escapes nothing and cuts long lines short, and a parser stops for
 * good at the first fault. So expat is given one tag at a time, and a fault
 * costs that tag alone. It never sees the DTD. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  FST_TAG_DUMP,
  FST_TAG_GRID,
  FST_TAG_CLUSTER,
  FST_TAG_HOST,
  FST_TAG_METRIC,
  FST_TAG_SUMMARY,
  FST_TAG_COUNT
} fst_tag_kind;

/* Valid during the call that passes it. */
typedef struct {
  fst_tag_kind kind;
  const char *const *attributes; /* names and values; NULL if it is damaged */
  const char *text;              /* as it came, without a final zero */
  size_t length;
} fst_tag;

/* An attribute's value, or "". */
const char *fst_tag_value(const fst_tag *tag, const char *name);

/* The same as the sender meant it: every dump claims to be Latin-1, while most
 * names are UTF-8. False if it is empty or does not fit. */
bool fst_tag_text(const fst_tag *tag, const char *name, char *text,
                  size_t size);

/* A negative return ends the reading, and is passed on. */
typedef struct {
  int (*start)(void *context, const fst_tag *tag, fst_error *error);
  void (*end)(void *context, fst_tag_kind kind);
  void *context;
} fst_tag_visitor;

typedef struct fst_tags fst_tags;

/* `most_bytes` bounds the text. */
fst_tags *fst_tags_new(fst_tag_visitor visitor, size_t most_bytes);
void fst_tags_free(fst_tags *tags);

/* Takes the next bytes; none at the end. After a failure it can only be freed.
 */
int fst_tags_feed(fst_tags *tags, const char *bytes, size_t size,
                  fst_error *error);
