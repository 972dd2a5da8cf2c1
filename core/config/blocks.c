#include "core/config/blocks.h"

#include "core/base/array.h"
#include "core/config/values.h"

#include <string.h>

/* The block that is being read. */
typedef struct {
  fst_config *config;
  fst_block block;
  void *settings;
  fst_error *error;
} place;

static int apply_children(const place *here, const fst_item *parent);

/* Says where an unknown option belongs, or what it was probably meant to be. */
static int refuse_option(const place *here, const char *name) {
  for (fst_block block = 0; block < FST_BLOCK_COUNT; block++) {
    if (fst_option_find(block, name))
      return fst_fail(here->error, -EINVAL, "%s belongs in a <%s> block", name,
                      fst_block_name(block));
    if (strcasecmp(name, fst_block_name(block)) == 0)
      return fst_fail(here->error, -EINVAL, "%s is a block: write <%s>", name,
                      fst_block_name(block));
  }
  fst_nearest nearest = {.wanted = name};
  fst_block last = FST_MAX(here->block, FST_BLOCK_FLEET);
  for (fst_block block = here->block; block <= last; block++)
    for (const fst_option *row = fst_block_options(block); row->name; row++)
      fst_nearest_offer(&nearest, row->name);
  return fst_fail(here->error, -EINVAL, "unknown option %s; did you mean %s?",
                  name, nearest.names[0]);
}

static int apply_option(const place *here, const fst_item *item) {
  const fst_option *option = fst_option_find(here->block, item->words[0]);
  if (!option)
    return refuse_option(here, item->words[0]);
  int status =
      fst_option_set(option, here->settings, (const char **)item->words + 1,
                     item->word_count - 1, here->error);
  if (status < 0)
    fst_error_prefix(here->error, "%s", option->name);
  return status;
}

/* Names become parts of identifiers and of file names. */
static int check_name(const fst_item *item, fst_error *error) {
  const char *name = item->word_count == 2 ? item->words[1] : "";
  bool fits = *name && strlen(name) <= FST_LONGEST_BLOCK_NAME;
  for (const char *at = name; *at; at++)
    fits &= (unsigned char)*at >= ' ' && !strchr("/\"\\", *at);
  return fits ? 0
              : fst_fail(error, -EINVAL,
                         "<%s> needs one name of at most 100 bytes, without "
                         "slashes or quotes, as in <%s \"shop\">",
                         item->words[0], item->words[0]);
}

static int refuse_twin(const fst_item *item, fst_error *error) {
  return fst_fail(error, -EINVAL,
                  "there is a <%s \"%s\"> already; give each its own name",
                  item->words[0], item->words[1]);
}

static int refuse_mixture(const char *name, fst_error *error) {
  return fst_fail(error, -EINVAL,
                  "%s cannot stand beside %s; move the fleet's settings into a "
                  "<Fleet> block",
                  name ? name : "<Fleet>",
                  name ? "<Fleet> blocks" : "settings of an unnamed fleet");
}

static bool has_slo(const fst_fleet_config *fleet, const char *name) {
  for (size_t i = 0; i < fleet->slo_count; i++)
    if (strcmp(fleet->slos[i].name, name) == 0)
      return true;
  return false;
}

static int enter_prometheus(const place *here, const fst_item *item,
                            place *inner) {
  if (fst_url_check(item->word_count == 2 ? item->words[1] : "", here->error) <
      0) {
    fst_error_prefix(here->error, "<Prometheus>");
    return -EINVAL;
  }
  inner->settings = fst_config_add_prometheus(here->settings, item->words[1]);
  return inner->settings ? 0 : fst_fail_memory(here->error);
}

/* Finds or makes the settings of a block that stands in `here`. */
static int enter(const place *here, const fst_item *item, place *inner) {
  fst_config *config = here->config;
  fst_fleet_config *fleet = here->settings;
  inner->settings = inner->block == FST_BLOCK_FINDINGS ? &fleet->findings
                    : inner->block == FST_BLOCK_STATES ? &fleet->states
                    : inner->block == FST_BLOCK_TUNING ? (void *)&fleet->tuning
                                                       : NULL;
  if (inner->settings)
    return 0;
  if (inner->block == FST_BLOCK_PROMETHEUS)
    return enter_prometheus(here, item, inner);
  int status = check_name(item, here->error);
  if (status < 0)
    return status;
  const char *name = item->words[1];
  if (inner->block == FST_BLOCK_FOLD) {
    inner->settings = fst_config_add_fold(fleet, name);
  } else if (inner->block == FST_BLOCK_SLO) {
    if (has_slo(fleet, name))
      return refuse_twin(item, here->error);
    inner->settings = fst_config_add_slo(fleet, name);
  } else if (config->layout == FST_FLEET_UNNAMED) {
    return refuse_mixture(NULL, here->error);
  } else if (config->layout == FST_FLEET_BLOCKS &&
             fst_config_find_fleet(config, name)) {
    return refuse_twin(item, here->error);
  } else {
    inner->settings = fst_config_add_fleet(config, name);
  }
  return inner->settings ? 0 : fst_fail_memory(here->error);
}

static int check_block(const place *done) {
  if (done->block == FST_BLOCK_SLO)
    return fst_slo_config_check(done->settings, done->error);
  const fst_fold_config *fold = done->settings;
  if (done->block == FST_BLOCK_FOLD && !fold->match.count)
    return fst_fail(
        done->error, -EINVAL,
        "<Fold \"%s\"> needs a Match line, such as Match \"/^amqp/\"",
        fold->name);
  return 0;
}

static int at_line(int status, const fst_item *item, fst_error *error) {
  if (status < 0 && item->line)
    fst_error_prefix(error, "line %u", item->line);
  return status;
}

static int apply_block(const place *here, const fst_item *item) {
  place inner = *here;
  inner.block = FST_BLOCK_FLEET;
  while (inner.block < FST_BLOCK_COUNT &&
         !fst_item_is(item, fst_block_name(inner.block)))
    inner.block++;
  fst_block parent =
      inner.block == FST_BLOCK_FLEET ? FST_BLOCK_PLUGIN : FST_BLOCK_FLEET;
  int status;
  if (inner.block == FST_BLOCK_COUNT)
    status = fst_fail(here->error, -EINVAL,
                      "unknown block <%s>; there are <Fleet>, <SLO>, <States>, "
                      "<Findings>, <Prometheus>, <Fold> and <Tuning>",
                      item->words[0]);
  else if (here->block != parent)
    status = fst_fail(here->error, -EINVAL, "<%s> cannot stand inside <%s>",
                      item->words[0], fst_block_name(here->block));
  else
    status = enter(here, item, &inner);
  if (status < 0)
    return at_line(status, item, here->error);

  status = apply_children(&inner, item);
  if (status == 0)
    return at_line(check_block(&inner), item, here->error);
  /* An address may hold a password. */
  if (!item->line && item->word_count > 1 &&
      inner.block != FST_BLOCK_PROMETHEUS)
    fst_error_prefix(here->error, "<%s \"%s\">", item->words[0],
                     item->words[1]);
  else if (!item->line)
    fst_error_prefix(here->error, "<%s>", item->words[0]);
  return status;
}

/* Without a <Fleet> block, a fleet's settings sit one level up. */
static bool is_for_unnamed_fleet(const place *here, const fst_item *item) {
  if (here->block != FST_BLOCK_PLUGIN)
    return false;
  if (!item->is_block)
    return fst_option_find(FST_BLOCK_FLEET, item->words[0]);
  for (fst_block block = FST_BLOCK_FOLD; block < FST_BLOCK_COUNT; block++)
    if (fst_item_is(item, fst_block_name(block)))
      return true;
  return false;
}

static int apply_item(const place *here, const fst_item *item) {
  place target = *here;
  if (is_for_unnamed_fleet(here, item)) {
    if (here->config->layout == FST_FLEET_BLOCKS)
      return at_line(refuse_mixture(item->words[0], here->error), item,
                     here->error);
    here->config->layout = FST_FLEET_UNNAMED;
    target.block = FST_BLOCK_FLEET;
    target.settings = here->config->fleets;
  }
  return item->is_block
             ? apply_block(&target, item)
             : at_line(apply_option(&target, item), item, here->error);
}

static int apply_children(const place *here, const fst_item *parent) {
  int status = 0;
  for (size_t i = 0; i < parent->child_count && status == 0; i++)
    status = apply_item(here, &parent->children[i]);
  return status;
}

int fst_config_apply(fst_config *config, const fst_item *plugin,
                     fst_error *error) {
  place top = {config, FST_BLOCK_PLUGIN, config, error};
  /* First, so that a mistake elsewhere can be reported there. */
  for (size_t i = 0; i < plugin->child_count; i++)
    if (fst_item_is(&plugin->children[i], "DataDir"))
      apply_item(&top, &plugin->children[i]);
  return apply_children(&top, plugin);
}
