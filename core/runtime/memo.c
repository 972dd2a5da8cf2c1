#include "core/runtime/memo.h"

#include "core/base/array.h"

enum { FEWEST_BITS = 9, SLOTS_PER_KEY = 4 };

static void restart(fst_memo *memo, uint32_t bits) {
  size_t bytes = sizeof *memo->slots << bits;
  memset(memo->slots, 0, bytes);
  memo->bits = bits;
  memo->count = 0;
  memo->used = bytes / sizeof *memo->entries;
}

void fst_memo_keep(fst_memo *memo, const fst_key *key, int number) {
  if (fst_memo_find(memo, key) >= 0)
    return;
  if (memo->count * SLOTS_PER_KEY >> memo->bits ||
      memo->used + 1 + key->count >= FST_COUNT(memo->entries))
    restart(memo, FST_MIN(memo->bits + 1, FST_MEMO_MOST_BITS));
  size_t probe = 0;
  while (probe < FST_MEMO_PROBES - 1 &&
         memo->slots[fst_memo_slot(memo, key, probe)])
    probe++;
  memo->entries[memo->used++] = (uint64_t)key->count << 32 | (uint32_t)number;
  memo->slots[fst_memo_slot(memo, key, probe)] = memo->used;
  memcpy(&memo->entries[memo->used], key->words,
         key->count * sizeof *key->words);
  memo->used += key->count;
  memo->count++;
}

void fst_memo_clear(fst_memo *memo) { restart(memo, FEWEST_BITS); }
