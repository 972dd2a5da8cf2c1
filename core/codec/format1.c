#include "core/codec/format1.h"

#include <stdlib.h>

size_t fst_format1_begin(fst_codec *codec) {
  size_t length = 0;
  fst_codec_count(codec, &length);
  bool fits = fst_codec_require(codec, length <= codec->size - codec->position);
  return codec->position + (fits ? length : 0);
}

void fst_format1_end(fst_codec *codec, size_t end) {
  if (fst_codec_require(codec, codec->position <= end))
    codec->position = end;
}

void fst_format1_parts(fst_codec *codec,
                       void (*load)(void *context, const char *name,
                                    fst_codec *codec),
                       void *context) {
  size_t count = 0;
  fst_codec_count(codec, &count);
  for (size_t i = 0; i < count && !codec->status; i++) {
    char *name = NULL;
    fst_codec_string(codec, &name);
    size_t end = fst_format1_begin(codec);
    if (name && fst_codec_require(codec, *name)) {
      fst_text_clean(name);
      load(context, name, codec);
    }
    fst_format1_end(codec, end);
    free(name);
  }
}
