#include "core/base/text.h"

#include "core/base/array.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

fst_word fst_number_text(double value) {
  static const char *const prefixes[] = {"", "k", "M", "G", "T"};
  fst_word word = {"unknown"};
  if (isnan(value))
    return word;
  size_t power = 0;
  if (fabs(value) >= 9999.5 && fabs(value) < 999.5e12)
    for (; fabs(value) >= 999.5; power++)
      value /= 1000;
  if (fabs(value) >= 999.5 && fabs(value) < 9999.5)
    snprintf(word.text, sizeof word.text, "%.0f", value);
  else
    snprintf(word.text, sizeof word.text, "%.3g%s", value, prefixes[power]);
  return word;
}

bool fst_number_parse(const char *text, double *value) {
  char *end;
  double number = strtod(text, &end);
  if (end == text || *end || !isfinite(number))
    return false;
  *value = number;
  return true;
}

/* The length of the UTF-8 sequence at `text`, or 0 if there is none. */
static size_t character_length(const unsigned char *text) {
  if (text[0] < 0x80)
    return 1;
  if (text[0] < 0xc2 || text[0] > 0xf4)
    return 0;
  size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
  unsigned long code = text[0] & (0xffU >> (length + 1));
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  static const unsigned long least[] = {0, 0, 0xa0, 0x800, 0x10000};
  bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void fst_text_clean(char *text) {
  for (unsigned char *at = (unsigned char *)text; *at;) {
    size_t length = *at < ' ' || *at == 0x7f ? 0 : character_length(at);
    if (length)
      at += length;
    else
      *at++ = '?';
  }
}

void fst_text_append(char *buffer, size_t size, const char *format, ...) {
  size_t used = strlen(buffer);
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(buffer + used, size - used, format, arguments);
  va_end(arguments);
  if (length <= 0 || used + length < size || used + 1 == size)
    return;
  size_t last = size - 2;
  while (last > used && (buffer[last] & 0xc0) == 0x80)
    last--;
  if (!character_length((unsigned char *)buffer + last))
    buffer[last] = '\0';
}

/* Edit distance that ignores case, and makes it cheap to leave out the ends of
 * the candidate: "latency" is near "curl-shop/latency". */
static size_t spelling_distance(const char *wanted, const char *candidate) {
  enum { LONGEST = 128, EDIT = 8 };
  size_t length = strnlen(candidate, LONGEST);
  size_t row[LONGEST + 1];
  for (size_t j = 0; j <= length; j++)
    row[j] = j;
  for (size_t i = 0; wanted[i] && i < LONGEST; i++) {
    size_t diagonal = row[0];
    row[0] += EDIT;
    for (size_t j = 1; j <= length; j++) {
      bool same = tolower((unsigned char)wanted[i]) ==
                  tolower((unsigned char)candidate[j - 1]);
      size_t replaced = diagonal + (same ? 0 : EDIT);
      size_t skipped = FST_MIN(row[j], row[j - 1]) + EDIT;
      diagonal = row[j];
      row[j] = FST_MIN(replaced, skipped);
    }
  }
  size_t best = row[length];
  for (size_t j = 0; j < length; j++)
    best = FST_MIN(best, row[j] + length - j);
  return best;
}

void fst_nearest_offer(fst_nearest *nearest, const char *candidate) {
  size_t distance = spelling_distance(nearest->wanted, candidate);
  size_t room = FST_COUNT(nearest->names);
  size_t at = nearest->count < room ? nearest->count++ : room;
  for (; at > 0 && nearest->distances[at - 1] > distance; at--)
    if (at < room) {
      nearest->names[at] = nearest->names[at - 1];
      nearest->distances[at] = nearest->distances[at - 1];
    }
  if (at < room) {
    nearest->names[at] = candidate;
    nearest->distances[at] = distance;
  }
}

void fst_nearest_append(const fst_nearest *nearest, char *buffer, size_t size) {
  for (size_t i = 0; i < nearest->count; i++)
    fst_text_append(buffer, size, "%s\"%s\"",
                    i ? ", " : "; nearest: ", nearest->names[i]);
}
