#include "sources/lookalikes.h"

#include "sources/io/heap.h"

#include <stdlib.h>

/* The next character of UTF-8, as far as that tells spellings apart. */
static uint32_t take_character(const unsigned char **at) {
  uint32_t code = *(*at)++;
  if (code < 0xc0)
    return code;
  code &= code < 0xe0 ? 0x1f : 0x0f;
  while ((**at & 0xc0) == 0x80)
    code = code << 6 | (*(*at)++ & 0x3f);
  return code;
}

/* A space for any kind of space, and 0 for what is not seen or is an accent. */
static uint32_t fold(uint32_t code) {
  static const char latin[] = "aaaaaa-ceeeeiiii-nooooo--uuuuy--";
  if (code >= 0xff01 && code <= 0xff5e) /* full width */
    code -= 0xff01 - '!';
  if (code <= ' ' || code == 0xa0 || (code >= 0x2000 && code <= 0x200a) ||
      code == 0x202f || code == 0x3000)
    return ' ';
  if ((code >= 0x300 && code <= 0x36f) || (code >= 0x200b && code <= 0x200f) ||
      code == 0xad || code == 0x2060 || code == 0xfeff)
    return 0;
  if (code >= 0xc0 && code <= 0xff && latin[code % 32] != '-')
    return latin[code % 32];
  bool capital = (code >= 'A' && code <= 'Z') ||
                 (code >= 0x391 && code <= 0x3a9) || /* Greek */
                 (code >= 0x410 && code <= 0x42f);   /* Cyrillic */
  return capital ? code + 32 : code;
}

/* Spaces count as one, and not at all at the ends; nor does a final dot. */
static uint64_t hash_folded(const char *name) {
  uint64_t hash = 0;
  bool spaced = false;
  for (const unsigned char *at = (const void *)name; *at;) {
    uint32_t code = fold(take_character(&at));
    spaced |= code == ' ' && hash;
    if (code <= ' ' || (code == '.' && !*at))
      continue;
    hash = (hash ^ hash >> 32 ^ (2 * code + spaced)) *
           UINT64_C(0x9e3779b97f4a7c15);
    spaced = false;
  }
  return hash;
}

static void report(const fst_source *source, const fst_names *names,
                   const char *what) {
  size_t count = fst_names_end(names);
  fst_heap_key *keys = FST_ARRAY(fst_heap_key, count);
  if (!keys)
    return;
  for (size_t i = 0; i < count; i++)
    keys[i] = (fst_heap_key){(fst_time)hash_folded(fst_names_get(names, i)), i};
  qsort(keys, count, sizeof *keys, fst_heap_compare);
  fst_flaws pairs = {0};
  for (size_t i = 1; i < count; i++)
    if (keys[i].time == keys[i - 1].time)
      fst_flaws_note(&pairs, "\"%.100s\" and \"%.100s\"",
                     fst_names_get(names, keys[i - 1].index),
                     fst_names_get(names, keys[i].index));
  free(keys);
  fst_flaws_report(&pairs, source, what);
}

void fst_lookalikes_report(const fst_source *source) {
  report(
      source, source->batch->hosts,
      "these differ only in case, spaces or accents, and count as two hosts");
  report(
      source, source->batch->series,
      "these differ only in case, spaces or accents, and count as two metrics");
}
