#include "core/base/names.h"

#include "core/base/array.h"

#include <endian.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Links hold a number plus one, so that 0 ends a chain. */
typedef struct {
  char *text;
  uint32_t room; /* bytes allocated for the text */
  uint32_t hash;
  uint32_t next; /* in the bucket, or in the chain of free numbers */
  bool used;
} entry;

struct fst_names {
  entry *entries;
  size_t capacity;
  size_t end;
  size_t count;
  uint32_t first_free;
  uint32_t *buckets;
  size_t bucket_count; /* a power of two */
};

uint32_t fst_hash(const char *bytes, size_t length) {
  const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
  uint64_t hash = length;
  for (; length >= 8; bytes += 8, length -= 8) {
    uint64_t word;
    memcpy(&word, bytes, 8);
    hash = (hash ^ le64toh(word)) * multiplier;
    hash ^= hash >> 32;
  }
  uint64_t rest = 0;
  for (size_t i = 0; i < length; i++)
    rest = rest << 8 | (unsigned char)bytes[i];
  hash = (hash ^ rest) * multiplier;
  return (hash ^ hash >> 32) * multiplier >> 32;
}

static uint32_t *bucket_of(const fst_names *names, uint32_t hash) {
  return &names->buckets[hash & (names->bucket_count - 1)];
}

static void link_entry(fst_names *names, size_t number) {
  uint32_t *bucket = bucket_of(names, names->entries[number].hash);
  names->entries[number].next = *bucket;
  *bucket = number + 1;
}

static int resize_buckets(fst_names *names, size_t bucket_count) {
  uint32_t *buckets = FST_ARRAY(uint32_t, bucket_count);
  if (!buckets)
    return -ENOMEM;
  free(names->buckets);
  names->buckets = buckets;
  names->bucket_count = bucket_count;
  for (size_t number = 0; number < names->end; number++)
    if (names->entries[number].used)
      link_entry(names, number);
  return 0;
}

fst_names *fst_names_new(void) {
  fst_names *names = calloc(1, sizeof *names);
  if (names && resize_buckets(names, 16) < 0) {
    free(names);
    return NULL;
  }
  return names;
}

void fst_names_free(fst_names *names) {
  if (!names)
    return;
  for (size_t number = 0; number < names->capacity; number++)
    free(names->entries[number].text);
  free(names->entries);
  free(names->buckets);
  free(names);
}

static int find(const fst_names *names, const char *name, uint32_t hash) {
  for (uint32_t link = *bucket_of(names, hash); link;) {
    const entry *candidate = &names->entries[link - 1];
    if (candidate->hash == hash && strcmp(candidate->text, name) == 0)
      return (int)link - 1;
    link = candidate->next;
  }
  return -1;
}

int fst_names_find(const fst_names *names, const char *name) {
  return find(names, name, fst_hash(name, strlen(name)));
}

int fst_names_add(fst_names *names, const char *name) {
  size_t length = strlen(name);
  uint32_t hash = fst_hash(name, length);
  int found = find(names, name, hash);
  if (found >= 0)
    return found;

  size_t number = names->first_free ? names->first_free - 1 : names->end;
  if (number >= INT32_MAX ||
      FST_RESERVE(names->entries, names->capacity, number + 1) < 0)
    return -ENOMEM;
  if (names->count * 2 >= names->bucket_count &&
      resize_buckets(names, names->bucket_count * 2) < 0)
    return -ENOMEM;
  entry *added = &names->entries[number];
  if (length >= added->room) {
    char *text = realloc(added->text, length + 1);
    if (!text)
      return -ENOMEM;
    added->text = text;
    added->room = length + 1;
  }
  if (names->first_free)
    names->first_free = added->next;
  else
    names->end++;
  memcpy(added->text, name, length + 1);
  added->hash = hash;
  added->used = true;
  link_entry(names, number);
  names->count++;
  return (int)number;
}

void fst_names_remove(fst_names *names, size_t number) {
  entry *removed = &names->entries[number];
  uint32_t *link = bucket_of(names, removed->hash);
  while (*link != number + 1)
    link = &names->entries[*link - 1].next;
  *link = removed->next;
  removed->used = false;
  removed->next = names->first_free;
  names->first_free = number + 1;
  names->count--;
}

void fst_names_clear(fst_names *names) {
  for (size_t number = 0; number < names->end; number++)
    *bucket_of(names, names->entries[number].hash) = 0;
  names->end = names->count = names->first_free = 0;
}

const char *fst_names_get(const fst_names *names, size_t number) {
  bool used = number < names->end && names->entries[number].used;
  return used ? names->entries[number].text : NULL;
}

size_t fst_names_count(const fst_names *names) { return names->count; }

size_t fst_names_end(const fst_names *names) { return names->end; }
