#include "core/slo/example.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t size_for(size_t width) {
  return sizeof(fst_example) + width * sizeof(float);
}

fst_example *fst_example_new(size_t width) {
  fst_example *example = calloc(1, size_for(width));
  if (example)
    example->width = width;
  return example;
}

fst_example *fst_example_copy(const fst_example *example) {
  fst_example *copy = malloc(size_for(example->width));
  return copy ? memcpy(copy, example, size_for(example->width)) : NULL;
}

void fst_examples_drop_before(fst_example **list, fst_time time) {
  while (*list && (*list)->time < time) {
    fst_example *first = *list;
    *list = first->next;
    free(first);
  }
}

bool fst_example_excuse(fst_example *example, const uint32_t *subject,
                        fst_time from, fst_time to, bool excused) {
  bool changes = example->excused != excused && example->time >= from &&
                 example->time < to &&
                 (!subject || *subject == example->subject);
  example->excused ^= changes;
  return changes;
}

void fst_example_codec(fst_example **example, fst_codec *codec) {
  size_t width = codec->loading ? 0 : (*example)->width;
  fst_codec_size(codec, &width, FST_MOST_INPUTS);
  if (codec->loading)
    *example = fst_example_new(width);
  fst_example *it = *example;
  if (!fst_codec_allocated(codec, it))
    return;
  fst_codec_time(codec, &it->time);
  fst_codec_time(codec, &it->tick);
  FST_CODEC(codec, it->wear);
  FST_CODEC(codec, it->weight);
  FST_CODEC(codec, it->value);
  FST_CODEC(codec, it->outcome);
  FST_CODEC(codec, it->probability);
  FST_CODEC_ARRAY(codec, it->votes.log_odds, FST_FORECAST);
  if (codec->version >= 2) {
    FST_CODEC(codec, it->votes.log_odds[FST_FORECAST]);
    FST_CODEC(codec, it->announced);
    FST_CODEC(codec, it->subject);
    fst_codec_bool(codec, &it->excused);
    fst_peak_codec(&it->peak, codec);
  } else {
    it->votes.log_odds[FST_FORECAST] = NAN;
  }
  FST_CODEC_ARRAY(codec, it->inputs, width);
  fst_codec_require(codec, isfinite(it->wear) && it->weight >= 1 &&
                               it->weight < 1e30F &&
                               !(it->probability < 0 || it->probability > 1));
}
