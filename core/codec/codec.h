/* The binary form of saved state: little-endian, and exact for numbers.
 *
 * A module has one function that both saves and loads, so the two cannot
 * drift apart: each call below writes the variable or reads into it. The first
 * failure sticks; after it, reads give zeros and counts of 0. Loaded bytes are
 * untrusted: whatever indexes memory goes through fst_codec_size or
 * fst_codec_require. An object whose load failed is only fit to be freed. */
#pragma once

#include "core/base/duration.h"
#include "core/base/names.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { FST_LOSS_DAMAGED, FST_LOSS_NEWER, FST_LOSS_UNUSED } fst_loss;

typedef struct {
  bool loading;
  uint32_t version;     /* of the section: as it was stored, or the newest */
  int status;           /* 0, a negative errno, or -EBADMSG for damaged input */
  const uint8_t *input; /* loading: borrowed */
  uint8_t *output;      /* saving: the caller frees it */
  size_t position;      /* bytes read or written */
  size_t size;          /* of the input, or the output's capacity */

  /* Saving to a file: `output` then holds only what follows `flushed`. */
  int file; /* or -1 */
  size_t flushed;

  /* For sections. */
  struct fst_section *section; /* the innermost open one */
  uint32_t checksum;           /* saving: of the bytes up to `summed` */
  size_t summed;
  size_t refused; /* loading: see fst_section_rule_out */
  bool unchecked; /* for fuzzers: no checksum is verified */
  /* Told of each section that is not loaded. May be NULL. */
  void (*lost)(void *context, const char *path, fst_loss loss);
  void *context;
} fst_codec;

fst_codec fst_codec_saver(void);
fst_codec fst_codec_loader(const void *bytes, size_t size);

/* Writes as it goes, so that saving takes little memory. End with a flush. */
fst_codec fst_codec_file_saver(int file);
void fst_codec_flush(fst_codec *codec);

/* Saving: replaces bytes that were written before. */
void fst_codec_patch(fst_codec *codec, size_t position, const void *bytes,
                     size_t size);

/* Saving: the CRC-32 of what was written since the last call. */
uint32_t fst_codec_take_checksum(fst_codec *codec);

/* Marks the input as damaged unless `holds`. True while all is well. */
static inline bool fst_codec_require(fst_codec *codec, bool holds) {
  if (!holds && !codec->status)
    codec->status = -EBADMSG;
  return holds && !codec->status;
}

/* Notes that memory ran out if `pointer` is NULL. True while all is well. */
static inline bool fst_codec_allocated(fst_codec *codec, const void *pointer) {
  if (!pointer && !codec->status)
    codec->status = -ENOMEM;
  return pointer && !codec->status;
}

/* `count` numbers of `width` bytes each (1, 2, 4 or 8), in place. */
void fst_codec_numbers(fst_codec *codec, void *values, size_t count,
                       size_t width);

/* One variable of a fixed-width integer or floating type. */
#define FST_CODEC(codec, variable)                                             \
  fst_codec_numbers(codec, &(variable), 1, sizeof(variable))

/* `count` of them in an array that exists. */
#define FST_CODEC_ARRAY(codec, values, count)                                  \
  fst_codec_numbers(codec, values, count, sizeof *(values))

/* The same, but loading first allocates the array, which must be NULL. */
#define FST_CODEC_NEW_ARRAY(codec, values, count)                              \
  fst_codec_new_numbers(codec, (void *)&(values), count, sizeof *(values))
void fst_codec_new_numbers(fst_codec *codec, void *values_address, size_t count,
                           size_t width);

void fst_codec_bool(fst_codec *codec, bool *value);

/* A number from 0 to `most`: an index, a dimension or an enumeration. */
void fst_codec_size(fst_codec *codec, size_t *value, size_t most);

/* How many items follow. A count that the remaining bytes could not hold is
 * damage, so it is safe to allocate for. */
void fst_codec_count(fst_codec *codec, size_t *count);

/* A moment or a duration, from 0 to FST_TIME_MAX. */
void fst_codec_time(fst_codec *codec, fst_time *time);

/* Loading frees `*text` and allocates the new one; NULL after a failure. */
void fst_codec_string(fst_codec *codec, char **text);

/* A string in a buffer of `size` bytes. */
void fst_codec_text(fst_codec *codec, char *buffer, size_t size);

/* The same, made clean enough to show. */
void fst_codec_words(fst_codec *codec, char *buffer, size_t size);

/* Loading needs an empty table. Every name keeps its number. */
void fst_codec_names(fst_codec *codec, fst_names *names);
