#include "core/runtime/stored_file.h"

#include "core/codec/section.h"
#include "core/runtime/store.h"

#include <stdlib.h>
#include <string.h>

#define MARK "FLEETST\n"
#define LARGEST_FILE (SIZE_MAX / 4)

/* The mark and the format's number; format 1 adds a checksum and a length. */
enum { HEAD_SIZE = 12, FORMAT_1_HEAD_SIZE = 24 };

void fst_stored_file_begin(fst_codec *codec) {
  fst_codec_numbers(codec, (char[]){MARK}, strlen(MARK), 1);
  FST_CODEC(codec, (uint32_t){FST_FORMAT_VERSION});
}

/* What is wrong with the file as a whole, or NULL. */
static const char *read_head(fst_stored_file *file) {
  fst_codec codec = fst_codec_loader(file->bytes, file->size);
  char mark[sizeof MARK] = "";
  fst_codec_numbers(&codec, mark, strlen(MARK), 1);
  FST_CODEC(&codec, file->format);
  if (codec.status || strcmp(mark, MARK) != 0 || !file->format)
    return "is damaged, or not a file of fleetstate";
  if (file->format > 1)
    return file->format > FST_FORMAT_VERSION
               ? "was written by a newer fleetstate"
               : NULL;
  uint32_t checksum;
  uint64_t length;
  FST_CODEC(&codec, checksum);
  FST_CODEC(&codec, length);
  if (codec.status || length > file->size - FORMAT_1_HEAD_SIZE)
    return "is damaged: it was cut short";
  file->size = FORMAT_1_HEAD_SIZE + length;
  return checksum == fst_hash(file->bytes + FORMAT_1_HEAD_SIZE, length)
             ? NULL
             : "is damaged: its checksum is wrong";
}

static void give_up(fst_stored_file *file, const char *fault) {
  fst_stored_file_release(file);
  fst_error_set(&file->fault, "%s", fault);
}

int fst_stored_file_read(fst_stored_file *file, const char *path,
                         fst_error *error) {
  *file = (fst_stored_file){0};
  int status =
      fst_file_read(path, LARGEST_FILE, &file->bytes, &file->size, error);
  const char *fault = status == 0 ? read_head(file) : NULL;
  if (fault)
    give_up(file, fault);
  return status;
}

void fst_stored_file_release(fst_stored_file *file) {
  free(file->bytes);
  file->bytes = NULL;
}

bool fst_stored_file_is_intact(const fst_stored_file *file) {
  return file->bytes &&
         (file->format == 1 ||
          fst_sections_are_intact((const uint8_t *)file->bytes + HEAD_SIZE,
                                  file->size - HEAD_SIZE));
}

static void note_loss(void *context, const char *path, fst_loss loss) {
  fst_stored_file *file = context;
  char *list =
      loss == FST_LOSS_UNUSED ? file->unused.message : file->fault.message;
  size_t size = sizeof file->fault.message;
  if (loss == FST_LOSS_UNUSED)
    fst_text_append(list, size, "%s%s", *list ? ", " : "", path);
  else
    fst_text_append(list, size, "%s %s \"%s\"", *list ? " and" : "has",
                    loss == FST_LOSS_NEWER ? "a newer fleetstate's section"
                                           : "the damaged section",
                    path);
}

int fst_stored_file_load(fst_stored_file *file,
                         void (*code)(void *context, fst_codec *codec),
                         void *context) {
  if (!file->bytes)
    return 0;
  file->fault = file->unused = (fst_error){""};
  fst_codec codec = fst_codec_loader(file->bytes, file->size);
  codec.position = file->format == 1 ? FORMAT_1_HEAD_SIZE : HEAD_SIZE;
  codec.version = file->format == 1 ? 1 : codec.version;
  codec.lost = note_loss;
  codec.context = file;
  code(context, &codec);
  if (codec.status == -EBADMSG &&
      !fst_section_rule_out(&codec, (uint8_t *)file->bytes))
    give_up(file, "is damaged");
  return codec.status ? codec.status : 1;
}
