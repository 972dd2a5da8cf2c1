/* An item of state for each host, kept by name. It can follow the frames, or
 * its owner can add and remove hosts. An item starts as zeros, and stays at its
 * address until it is removed. */
#pragma once

#include "core/codec/codec.h"
#include "core/frame/frame.h"

/* Set the first four, and start the rest at zero. */
typedef struct {
  size_t size; /* of an item */
  /* These may be NULL. `name` lasts as long as the item. */
  void (*init)(void *item, const char *name, void *context);
  void (*release)(void *item);
  void *context;

  fst_names *names;
  void **items; /* by name */
  size_t capacity;
  void **in_frame; /* by host of the frame that was followed last */
  size_t in_frame_capacity;
  uint64_t layout; /* of that frame, or 0 */
} fst_host_table;

/* Leaves the table empty and fit for use. */
void fst_host_table_release(fst_host_table *table);

/* Adds the frame's new hosts, and removes those that it does not list. Costs
 * nothing while the layout stays. After -ENOMEM it may be tried again. */
int fst_host_table_follow(fst_host_table *table, const fst_frame *frame);

/* The item of `frame->hosts[host]`, once that frame has been followed. */
static inline void *fst_host_table_at(const fst_host_table *table,
                                      size_t host) {
  return table->in_frame[host];
}

/* NULL if there is none. */
void *fst_host_table_find(const fst_host_table *table, const char *name);

/* The host's item, a new one if need be. NULL: out of memory. */
void *fst_host_table_add(fst_host_table *table, const char *name);

void fst_host_table_remove(fst_host_table *table, const char *name);

/* To go through all the items, in no set order: their numbers are below the
 * end, and one that is not in use gives NULL. Removing keeps the numbers. */
size_t fst_host_table_end(const fst_host_table *table);
void *fst_host_table_item(const fst_host_table *table, size_t number);
const char *fst_host_table_name(const fst_host_table *table, size_t number);

/* A count, and then each host's name and what `code` makes of its item. */
void fst_host_table_codec(fst_host_table *table, fst_codec *codec,
                          void (*code)(void *item, fst_codec *codec,
                                       void *context));
