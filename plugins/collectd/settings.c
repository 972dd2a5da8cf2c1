#include "plugins/collectd/settings.h"

#include "core/config/blocks.h"

static int add_word(fst_item *item, const char *word) {
  return fst_item_add_word(item, word, strlen(word));
}

static int add_value(fst_item *item, const oconfig_value_t *value) {
  if (value->type == OCONFIG_TYPE_STRING)
    return add_word(item, value->value.string);
  if (value->type == OCONFIG_TYPE_BOOLEAN)
    return add_word(item, value->value.boolean ? "true" : "false");
  char number[32];
  snprintf(number, sizeof number, "%.15g", value->value.number);
  return add_word(item, number);
}

/* collectd's tree does not tell an empty block from a line. */
static bool is_block(const oconfig_item_t *from) {
  for (fst_block block = FST_BLOCK_FLEET; block < FST_BLOCK_COUNT; block++)
    if (strcasecmp(from->key, fst_block_name(block)) == 0)
      return true;
  return from->children_num > 0;
}

static int convert(const oconfig_item_t *from, fst_item *item) {
  item->is_block = is_block(from);
  int status = add_word(item, from->key);
  for (int i = 0; i < from->values_num && status == 0; i++)
    status = add_value(item, &from->values[i]);
  for (int i = 0; i < from->children_num && status == 0; i++) {
    fst_item *child = fst_item_add_child(item);
    status = child ? convert(&from->children[i], child) : -ENOMEM;
  }
  return status;
}

int apply_settings(fst_config *config, const oconfig_item_t *block,
                   fst_error *error) {
  fst_item root = {0};
  int status = convert(block, &root) < 0
                   ? fst_fail_memory(error)
                   : fst_config_apply(config, &root, error);
  fst_item_release(&root);
  return status;
}
