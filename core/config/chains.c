#include "core/config/chains.h"

#include <strings.h>

/* Bounds the search, as chains may jump to each other. */
enum { MOST_JUMPS = 1000 };

bool fst_is_chain_item(const fst_item *item) {
  return item->word_count > 1 &&
         (fst_item_is(item, "Chain") || fst_item_is(item, "PreCacheChain") ||
          fst_item_is(item, "PostCacheChain"));
}

static bool is_named(const fst_item *item, const char *key, const char *name) {
  for (size_t i = 1; fst_item_is(item, key) && i < item->word_count; i++)
    if (strcasecmp(item->words[i], name) == 0)
      return true;
  return false;
}

/* The value of the last line with that key. */
static const char *value_of(const fst_item *parent, const char *key,
                            const char *otherwise) {
  for (size_t i = parent->child_count; i-- > 0;)
    if (fst_item_is(&parent->children[i], key) &&
        parent->children[i].word_count > 1)
      return parent->children[i].words[1];
  return otherwise;
}

static bool chain_writes(const fst_item *items, const char *name,
                         size_t *jumps);

/* `item` is a chain, a rule or a target. */
static bool item_writes(const fst_item *items, const fst_item *item,
                        size_t *jumps) {
  if (is_named(item, "Target", "jump"))
    return chain_writes(items, value_of(item, "Chain", ""), jumps);
  bool write = is_named(item, "Target", "write");
  for (size_t i = 0; i < item->child_count; i++)
    if (write ? is_named(&item->children[i], "Plugin", "write_fleetstate")
              : item_writes(items, &item->children[i], jumps))
      return true;
  return write && !value_of(item, "Plugin", NULL);
}

static bool chain_writes(const fst_item *items, const char *name,
                         size_t *jumps) {
  for (size_t i = 0; i < items->child_count && *jumps < MOST_JUMPS; i++)
    if (is_named(&items->children[i], "Chain", name)) {
      ++*jumps;
      if (item_writes(items, &items->children[i], jumps))
        return true;
    }
  return false;
}

const char *fst_chain_that_blocks(const fst_item *items) {
  const char *before = value_of(items, "PreCacheChain", "PreCache");
  const char *after = value_of(items, "PostCacheChain", "PostCache");
  bool exists = false;
  for (size_t i = 0; i < items->child_count; i++)
    exists |= is_named(&items->children[i], "Chain", after);
  return exists && !chain_writes(items, before, &(size_t){0}) &&
                 !chain_writes(items, after, &(size_t){0})
             ? after
             : NULL;
}
