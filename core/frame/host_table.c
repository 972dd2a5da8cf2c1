#include "core/frame/host_table.h"

#include "core/base/array.h"
#include "core/base/text.h"

#include <stdlib.h>

size_t fst_host_table_end(const fst_host_table *table) {
  return table->names ? fst_names_end(table->names) : 0;
}

void *fst_host_table_item(const fst_host_table *table, size_t number) {
  return table->items[number];
}

const char *fst_host_table_name(const fst_host_table *table, size_t number) {
  return fst_names_get(table->names, number);
}

static int number_of(const fst_host_table *table, const char *name) {
  return table->names ? fst_names_find(table->names, name) : -1;
}

void *fst_host_table_find(const fst_host_table *table, const char *name) {
  int number = number_of(table, name);
  return number < 0 ? NULL : table->items[number];
}

void *fst_host_table_add(fst_host_table *table, const char *name) {
  void *item = fst_host_table_find(table, name);
  if (item)
    return item;
  if (!table->names)
    table->names = fst_names_new();
  if (!table->names || FST_RESERVE(table->items, table->capacity,
                                   fst_names_end(table->names) + 1) < 0)
    return NULL;
  item = fst_array_new(1, table->size);
  int number = item ? fst_names_add(table->names, name) : -ENOMEM;
  if (number < 0) {
    free(item);
    return NULL;
  }
  table->items[number] = item;
  table->layout = 0;
  if (table->init)
    table->init(item, fst_names_get(table->names, number), table->context);
  return item;
}

static void remove_item(fst_host_table *table, size_t number) {
  if (table->release)
    table->release(table->items[number]);
  free(table->items[number]);
  table->items[number] = NULL;
  table->layout = 0;
  fst_names_remove(table->names, number);
}

void fst_host_table_remove(fst_host_table *table, const char *name) {
  int number = number_of(table, name);
  if (number >= 0)
    remove_item(table, number);
}

void fst_host_table_release(fst_host_table *table) {
  for (size_t i = 0; i < fst_host_table_end(table); i++)
    if (table->items[i])
      remove_item(table, i);
  fst_names_free(table->names);
  free(table->items);
  free(table->in_frame);
  *table = (fst_host_table){.size = table->size,
                            .init = table->init,
                            .release = table->release,
                            .context = table->context};
}

int fst_host_table_follow(fst_host_table *table, const fst_frame *frame) {
  if (table->layout == frame->layout)
    return 0;
  table->layout = 0;
  for (size_t i = 0; i < fst_host_table_end(table); i++)
    if (table->items[i] &&
        fst_frame_find_host(frame, fst_host_table_name(table, i)) < 0)
      remove_item(table, i);
  if (FST_RESERVE(table->in_frame, table->in_frame_capacity,
                  frame->host_count) < 0)
    return -ENOMEM;
  for (size_t i = 0; i < frame->host_count; i++) {
    table->in_frame[i] = fst_host_table_add(table, frame->hosts[i].name);
    if (!table->in_frame[i])
      return -ENOMEM;
  }
  table->layout = frame->layout;
  return 0;
}

/* NULL after a failure. */
static void *load_name(fst_host_table *table, fst_codec *codec) {
  char *name = NULL;
  void *item = NULL;
  fst_codec_string(codec, &name);
  if (name)
    fst_text_clean(name);
  if (name && fst_codec_require(codec, number_of(table, name) < 0))
    item = fst_host_table_add(table, name);
  free(name);
  return fst_codec_allocated(codec, item) ? item : NULL;
}

void fst_host_table_codec(fst_host_table *table, fst_codec *codec,
                          void (*code)(void *item, fst_codec *codec,
                                       void *context)) {
  size_t count = table->names ? fst_names_count(table->names) : 0;
  fst_codec_count(codec, &count);
  size_t end = codec->loading ? count : fst_host_table_end(table);
  for (size_t i = 0; i < end && !codec->status; i++) {
    void *item = codec->loading ? load_name(table, codec) : table->items[i];
    if (item && !codec->loading) {
      char *name = (char *)fst_host_table_name(table, i);
      fst_codec_string(codec, &name);
    }
    if (item)
      code(item, codec, table->context);
  }
}
