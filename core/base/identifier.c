#include "core/base/identifier.h"

#include "core/base/names.h"
#include "core/base/text.h"

#include <stdio.h>
#include <string.h>

enum { HASH_LENGTH = 9 }; /* a dash and eight digits */

static bool is_plain(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '-' ||
         (unsigned char)letter >= 0x80;
}

bool fst_identifier_has_hash(const char *encoded) {
  size_t length = strlen(encoded);
  return length >= HASH_LENGTH && encoded[length - HASH_LENGTH] == '-' &&
         strspn(encoded + length - HASH_LENGTH + 1, "0123456789abcdef") ==
             HASH_LENGTH - 1;
}

/* True for "a", "a/b" and "a/b:c", where the dots can only mean one thing. */
static bool is_regular(const char *metric) {
  const char *separators = "/:";
  for (const char *at = metric; *at; at++)
    if (!is_plain(*at) && *at != *separators++)
      return false;
  return strlen(metric) < FST_IDENTIFIER_SIZE &&
         !fst_identifier_has_hash(metric);
}

void fst_identifier_encode(const char *metric,
                           char encoded[FST_IDENTIFIER_SIZE]) {
  bool regular = is_regular(metric);
  encoded[0] = '\0';
  fst_text_append(encoded, FST_IDENTIFIER_SIZE - (regular ? 0 : HASH_LENGTH),
                  "%s", metric);
  for (char *at = encoded; *at; at++)
    if (!is_plain(*at))
      *at = strchr("/:.", *at) ? '.' : '_';
  if (!regular)
    fst_text_append(encoded, FST_IDENTIFIER_SIZE, "-%08x",
                    (unsigned)fst_hash(metric, strlen(metric)));
}

static bool encodes_to(const char *metric, const char *encoded) {
  char trial[FST_IDENTIFIER_SIZE];
  fst_identifier_encode(metric, trial);
  return strcmp(trial, encoded) == 0;
}

/* Tries each dot from `from` on as the next separator; the hash judges. */
static bool restore(char *metric, char *from, const char *separators,
                    const char *encoded) {
  if (encodes_to(metric, encoded))
    return true;
  for (char *dot = from; *separators && (dot = strchr(dot, '.')); dot++) {
    *dot = *separators;
    if (restore(metric, dot, separators + 1, encoded))
      return true;
    *dot = '.';
  }
  return false;
}

bool fst_identifier_decode(const char *encoded,
                           char metric[FST_IDENTIFIER_SIZE]) {
  int length = (int)strlen(encoded) -
               (fst_identifier_has_hash(encoded) ? HASH_LENGTH : 0);
  snprintf(metric, FST_IDENTIFIER_SIZE, "%.*s", length, encoded);
  if (restore(metric, metric, "/:", encoded))
    return true;
  snprintf(metric, FST_IDENTIFIER_SIZE, "%s", encoded);
  return false;
}
