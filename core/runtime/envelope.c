#include "core/runtime/envelope.h"

#include <endian.h>
#include <string.h>

#define MARK "FLEETST\n"

typedef struct {
  char mark[8];
  uint32_t version;
  uint32_t checksum;
  uint64_t length;
} head;

void fst_envelope_begin(fst_codec *codec) {
  fst_codec_numbers(codec, &(head){0}, sizeof(head), 1);
}

void fst_envelope_seal(fst_codec *codec) {
  if (codec->status)
    return;
  size_t length = codec->position - sizeof(head);
  uint32_t checksum = fst_hash((char *)codec->output + sizeof(head), length);
  head sealed = {MARK, htole32(FST_FORMAT_VERSION), htole32(checksum),
                 htole64(length)};
  memcpy(codec->output, &sealed, sizeof sealed);
}

const char *fst_envelope_open(fst_codec *codec) {
  head found;
  fst_codec_numbers(codec, &found, sizeof found, 1);
  if (codec->status || memcmp(found.mark, MARK, sizeof found.mark) != 0 ||
      !found.version)
    return "is damaged, or not a file of fleetstate";
  if (le32toh(found.version) > FST_FORMAT_VERSION)
    return "was written by a newer fleetstate";
  uint64_t length = le64toh(found.length);
  if (length > codec->size - sizeof found)
    return "is damaged: it was cut short";
  if (le32toh(found.checksum) !=
      fst_hash((const char *)codec->input + sizeof found, length))
    return "is damaged: its checksum is wrong";
  codec->size = sizeof found + length;
  codec->version = le32toh(found.version);
  return NULL;
}
