/* Remembers a number for each key. It spares the daemon's threads the spelling
 * and hashing of a name for every value, and may forget at any time. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { FST_KEY_WORDS = 80, FST_MEMO_MOST_BITS = 15, FST_MEMO_PROBES = 8 };

/* Texts and numbers, packed into whole words. */
typedef struct {
  size_t count;
  uint64_t hash;
  uint64_t words[FST_KEY_WORDS];
} fst_key;

/* Reads each field up to the end of the word that holds its final zero. */
static inline void fst_key_of_fields(fst_key *key, const char *const *fields,
                                     size_t count) {
  const uint64_t ones = UINT64_MAX / 255;
  uint64_t *next = key->words;
  uint64_t hash = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    const char *field = fields[i];
    for (uint64_t word, zeros = 0; !zeros; field += sizeof word) {
      memcpy(&word, field, sizeof word);
      word = le64toh(word);
      zeros = (word - ones) & ~word & ones << 7;
      word &= zeros ^ (zeros - 1);
      hash = (hash << 7 | hash >> 57) + word;
      *next++ = word;
    }
  }
  key->count = next - key->words;
  key->hash = hash;
}

/* Makes the key stand for its source `number`, given that it stood for the one
 * before. */
static inline void fst_key_next_source(fst_key *key, size_t number) {
  key->count += number == 1;
  key->words[key->count - 1] = number;
  key->hash += UINT64_C(1) << 32;
}

/* Clear it first. It uses as few slots as it can, to stay in the cache. They
 * are followed by the entries: a key's length and number, then its words. */
typedef struct {
  uint32_t bits;  /* of a slot's number */
  uint32_t count; /* of keys */
  size_t used;    /* in words */
  union {
    uint16_t slots[1 << FST_MEMO_MOST_BITS]; /* where an entry's words begin */
    uint64_t entries[UINT16_MAX];
  };
} fst_memo;

static inline size_t fst_memo_slot(const fst_memo *memo, const fst_key *key,
                                   size_t probe) {
  uint64_t mixed = key->hash * UINT64_C(0x9e3779b97f4a7c15);
  return mixed >> (64 - memo->bits) ^ probe;
}

/* The key's number, or -1. */
static inline int fst_memo_find(const fst_memo *memo, const fst_key *key) {
  for (size_t probe = 0; probe < FST_MEMO_PROBES; probe++) {
    size_t begin = memo->slots[fst_memo_slot(memo, key, probe)];
    if (!begin)
      break;
    const uint64_t *words = &memo->entries[begin];
    if (words[-1] >> 32 != key->count)
      continue;
    size_t left = key->count;
    while (left && words[left - 1] == key->words[left - 1])
      left--;
    if (!left)
      return (int)(words[-1] & INT32_MAX);
  }
  return -1;
}

void fst_memo_keep(fst_memo *memo, const fst_key *key, int number);
void fst_memo_clear(fst_memo *memo);
