#include "core/base/lookalikes.h"

#include "core/base/array.h"

#include <stdbool.h>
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

typedef struct {
  uint64_t hash;
  size_t number;
} key;

static int compare_keys(const void *left, const void *right) {
  const key *a = left, *b = right;
  return a->hash != b->hash ? FST_COMPARE(a->hash, b->hash)
                            : FST_COMPARE(a->number, b->number);
}

fst_lookalikes fst_lookalikes_find(const fst_names *names) {
  fst_lookalikes found = {0};
  key *keys = FST_ARRAY(key, fst_names_end(names));
  if (!keys)
    return found;
  size_t count = 0, last = 0;
  for (size_t i = 0; i < fst_names_end(names); i++)
    if (fst_names_get(names, i))
      keys[count++] = (key){hash_folded(fst_names_get(names, i)), i};
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 1; i < count; i++) {
    if (keys[i].hash != keys[i - 1].hash)
      continue;
    found.count++;
    if (keys[i].number < last)
      continue;
    last = keys[i].number;
    found.first = fst_names_get(names, keys[i - 1].number);
    found.second = fst_names_get(names, last);
  }
  free(keys);
  return found;
}
