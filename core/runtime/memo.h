/* Remembers a number for each key. It spares the daemon's threads the spelling
 * and hashing of a name for every value, and may forget at any time. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { FST_KEY_WORDS = 80, FST_MEMO_SLOT_BITS = 13, FST_MEMO_PROBES = 8 };

/* Texts and numbers, packed into whole words. */
typedef struct {
  size_t count;
  uint64_t hash;
  uint64_t words[FST_KEY_WORDS];
} fst_key;

static inline void fst_key_begin(fst_key *key) { key->count = key->hash = 0; }

static inline void fst_key_add_word(fst_key *key, uint64_t word) {
  key->hash = (key->hash << 7 | key->hash >> 57) + word;
  key->words[key->count++] = word;
}

/* Reads `field` up to the end of the word that holds its final zero. */
static inline void fst_key_add_field(fst_key *key, const char *field) {
  const uint64_t ones = UINT64_MAX / 255;
  for (;; field += sizeof(uint64_t)) {
    uint64_t word;
    memcpy(&word, field, sizeof word);
    word = le64toh(word);
    uint64_t zeros = (word - ones) & ~word & ones << 7;
    if (zeros) {
      fst_key_add_word(key,
                       word & ((UINT64_C(1) << __builtin_ctzll(zeros)) - 1));
      return;
    }
    fst_key_add_word(key, word);
  }
}

/* Start it at zero. An entry is a key's length and number, then its words. */
typedef struct {
  uint16_t slots[1 << FST_MEMO_SLOT_BITS]; /* where an entry's words begin */
  size_t used;
  uint64_t entries[UINT16_MAX / 2];
} fst_memo;

static inline size_t fst_memo_slot(const fst_key *key, size_t probe) {
  uint64_t mixed = key->hash * UINT64_C(0x9e3779b97f4a7c15);
  return mixed >> (64 - FST_MEMO_SLOT_BITS) ^ probe;
}

/* The key's number, or -1. */
static inline int fst_memo_find(const fst_memo *memo, const fst_key *key) {
  for (size_t probe = 0; probe < FST_MEMO_PROBES; probe++) {
    size_t begin = memo->slots[fst_memo_slot(key, probe)];
    if (!begin)
      break;
    const uint64_t *words = &memo->entries[begin];
    if (words[-1] >> 32 != key->count)
      continue;
    uint64_t difference = 0;
    for (size_t i = 0; i < key->count; i++)
      difference |= words[i] ^ key->words[i];
    if (!difference)
      return (int)(words[-1] & INT32_MAX);
  }
  return -1;
}

void fst_memo_keep(fst_memo *memo, const fst_key *key, int number);
void fst_memo_clear(fst_memo *memo);
