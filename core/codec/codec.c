#include "core/codec/codec.h"

#include "core/base/array.h"
#include "core/base/file.h"
#include "core/base/text.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { FLUSH_SIZE = 1 << 18 };

fst_codec fst_codec_saver(void) { return fst_codec_file_saver(-1); }

fst_codec fst_codec_file_saver(int file) {
  return (fst_codec){.version = UINT32_MAX, .file = file};
}

static void sum_up(fst_codec *codec) {
  if (!codec->status && codec->position > codec->summed)
    codec->checksum = crc32_z(codec->checksum,
                              codec->output + (codec->summed - codec->flushed),
                              codec->position - codec->summed);
  codec->summed = codec->position;
}

uint32_t fst_codec_take_checksum(fst_codec *codec) {
  sum_up(codec);
  uint32_t checksum = codec->checksum;
  codec->checksum = 0;
  return checksum;
}

void fst_codec_flush(fst_codec *codec) {
  sum_up(codec);
  if (!codec->status)
    codec->status =
        fst_file_write_at(codec->file, codec->output,
                          codec->position - codec->flushed, codec->flushed);
  codec->flushed = codec->position;
}

void fst_codec_patch(fst_codec *codec, size_t position, const void *bytes,
                     size_t size) {
  if (position < codec->flushed)
    fst_codec_flush(codec);
  if (codec->status)
    return;
  if (position < codec->flushed)
    codec->status = fst_file_write_at(codec->file, bytes, size, position);
  else
    memcpy(codec->output + (position - codec->flushed), bytes, size);
}

fst_codec fst_codec_loader(const void *bytes, size_t size) {
  return (fst_codec){
      .loading = true, .version = UINT32_MAX, .input = bytes, .size = size};
}

static bool has_left(fst_codec *codec, size_t count, size_t width) {
  return fst_codec_require(codec,
                           count <= (codec->size - codec->position) / width);
}

static void copy_little_endian(uint8_t *to, const uint8_t *from, size_t count,
                               size_t width) {
  if (htole16(1) == 1) {
    memcpy(to, from, count * width);
    return;
  }
  for (size_t i = 0; i < count * width; i++)
    to[i] = from[i ^ (width - 1)];
}

void fst_codec_numbers(fst_codec *codec, void *values, size_t count,
                       size_t width) {
  if (!count)
    return;
  size_t length = count * width;
  if (codec->loading) {
    if (!has_left(codec, count, width)) {
      memset(values, 0, length);
      return;
    }
    copy_little_endian(values, codec->input + codec->position, count, width);
  } else {
    if (codec->file >= 0 && codec->position - codec->flushed > FLUSH_SIZE)
      fst_codec_flush(codec);
    size_t held = codec->position - codec->flushed;
    if (!codec->status)
      codec->status = FST_RESERVE(codec->output, codec->size, held + length);
    if (codec->status)
      return;
    copy_little_endian(codec->output + held, values, count, width);
  }
  codec->position += length;
}

void fst_codec_new_numbers(fst_codec *codec, void *values_address, size_t count,
                           size_t width) {
  void *values;
  memcpy(&values, values_address, sizeof values);
  if (codec->loading) {
    if (!has_left(codec, count, width))
      return;
    values = fst_array_new(count, width);
    if (!fst_codec_allocated(codec, values))
      return;
    memcpy(values_address, &values, sizeof values);
  }
  fst_codec_numbers(codec, values, count, width);
}

void fst_codec_bool(fst_codec *codec, bool *value) {
  uint8_t byte = !codec->loading && *value;
  FST_CODEC(codec, byte);
  if (codec->loading)
    *value = fst_codec_require(codec, byte <= 1) && byte;
}

void fst_codec_size(fst_codec *codec, size_t *value, size_t most) {
  uint64_t wide = codec->loading ? 0 : *value;
  FST_CODEC(codec, wide);
  if (codec->loading)
    *value = fst_codec_require(codec, wide <= most) ? wide : 0;
}

void fst_codec_count(fst_codec *codec, size_t *count) {
  fst_codec_size(codec, count, codec->size - codec->position);
}

void fst_codec_time(fst_codec *codec, fst_time *time) {
  FST_CODEC(codec, *time);
  if (codec->loading &&
      !fst_codec_require(codec, *time >= 0 && *time <= FST_TIME_MAX))
    *time = 0;
}

static void save_string(fst_codec *codec, const char *text) {
  size_t length = strlen(text);
  fst_codec_count(codec, &length);
  fst_codec_numbers(codec, (char *)text, length, 1);
}

/* NULL after a failure. */
static char *load_string(fst_codec *codec) {
  size_t length = 0;
  fst_codec_count(codec, &length);
  if (!has_left(codec, length, 1))
    return NULL;
  char *text = strndup((const char *)codec->input + codec->position, length);
  if (fst_codec_allocated(codec, text))
    codec->position += length;
  return text;
}

void fst_codec_string(fst_codec *codec, char **text) {
  if (!codec->loading) {
    save_string(codec, *text);
    return;
  }
  free(*text);
  *text = load_string(codec);
}

void fst_codec_text(fst_codec *codec, char *buffer, size_t size) {
  size_t length = codec->loading ? 0 : strlen(buffer);
  fst_codec_size(codec, &length, size - 1);
  fst_codec_numbers(codec, buffer, length, 1);
  if (codec->loading)
    buffer[length] = '\0';
}

void fst_codec_words(fst_codec *codec, char *buffer, size_t size) {
  fst_codec_text(codec, buffer, size);
  fst_text_clean(buffer);
}

static void load_name(fst_codec *codec, fst_names *names, size_t number,
                      const char *name) {
  int added = fst_names_add(names, name);
  if (added < 0)
    codec->status = added;
  fst_codec_require(codec, (size_t)added == number);
}

void fst_codec_names(fst_codec *codec, fst_names *names) {
  size_t end = fst_names_end(names);
  fst_codec_count(codec, &end);
  for (size_t number = 0; number < end && !codec->status; number++) {
    const char *known = codec->loading ? NULL : fst_names_get(names, number);
    bool used = known;
    fst_codec_bool(codec, &used);
    if (known)
      save_string(codec, known);
    if (!codec->loading)
      continue;
    char *name = used ? load_string(codec) : NULL;
    /* A stand-in holds an unused number until the later ones are taken. No
     * real name starts with a control character. */
    char stand_in[32];
    snprintf(stand_in, sizeof stand_in, "\1%zu", number);
    if (!codec->status)
      load_name(codec, names, number, name ? name : stand_in);
    free(name);
  }
  for (size_t number = 0; codec->loading && number < end; number++) {
    const char *name = fst_names_get(names, number);
    if (name && name[0] == '\1')
      fst_names_remove(names, number);
  }
}
