#include "core/runtime/memo.h"

#include "core/base/array.h"

void fst_memo_keep(fst_memo *memo, const fst_key *key, int number) {
  if (fst_memo_find(memo, key) >= 0)
    return;
  if (memo->used + 1 + key->count >= FST_COUNT(memo->entries))
    fst_memo_clear(memo);
  size_t probe = 0;
  while (probe < FST_MEMO_PROBES - 1 && memo->slots[fst_memo_slot(key, probe)])
    probe++;
  memo->entries[memo->used++] = (uint64_t)key->count << 32 | (uint32_t)number;
  memo->slots[fst_memo_slot(key, probe)] = memo->used;
  memcpy(&memo->entries[memo->used], key->words,
         key->count * sizeof *key->words);
  memo->used += key->count;
}

void fst_memo_clear(fst_memo *memo) {
  if (memo->used)
    memset(memo->slots, 0, sizeof memo->slots);
  memo->used = 0;
}
