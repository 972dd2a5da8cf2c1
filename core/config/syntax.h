/* The syntax of collectd.conf, as a tree. collectd's own parser is not a
 * library, and keeps no line numbers. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* A line, or a block with its lines. Start it at zero. */
typedef struct fst_item {
  char **words; /* the key, then its values */
  size_t word_count;
  size_t word_capacity;
  bool is_block;
  struct fst_item *children;
  size_t child_count;
  size_t child_capacity;
  unsigned line; /* 0 if it is not known */
} fst_item;

int fst_item_add_word(fst_item *item, const char *text, size_t length);

/* NULL if memory runs out. Earlier children may move. */
fst_item *fst_item_add_child(fst_item *parent);

void fst_item_release(fst_item *item);

/* Whether the item's key is `key`, in any letter case. */
bool fst_item_is(const fst_item *item, const char *key);

/* Adds the text's lines to `root`, which the caller releases in any case. */
int fst_syntax_parse(const char *text, fst_item *root, fst_error *error);
