/* collectd's filter chains, which decide whether any value reaches us. */
#pragma once

#include "core/config/syntax.h"

/* Whether an item at the top of a collectd.conf is about chains. */
bool fst_is_chain_item(const fst_item *item);

/* The children of `items` are all such items. Returns the name of the chain
 * that takes the place of collectd's write to all plugins, if no target that it
 * can reach writes to us; otherwise NULL. */
const char *fst_chain_that_blocks(const fst_item *items);
