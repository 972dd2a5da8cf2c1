#include "core/config/addresses.h"

#include "core/base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_LETTERS                                                           \
  DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_"

/* What follows the host; 0 if it is no port. */
static unsigned read_port(const char *text, unsigned default_port) {
  if (!*text)
    return default_port;
  if (*text != ':' || text[1 + strspn(text + 1, DIGITS)])
    return 0;
  unsigned long port = strtoul(text + 1, NULL, 10);
  return port <= 65535 ? port : 0;
}

int fst_address_parse(const char *text, size_t length, unsigned default_port,
                      fst_address *address, fst_error *error) {
  fst_address read;
  char word[sizeof read.host];
  snprintf(word, sizeof word, "%.*s", (int)FST_MIN(length, sizeof word), text);
  bool bracketed = *word == '[';
  const char *host = word + bracketed;
  int host_length = strspn(host, bracketed ? NAME_LETTERS ":%" : NAME_LETTERS);
  int span = host_length + 2 * bracketed;
  bool whole = host_length && length < sizeof word &&
               (!bracketed || host[host_length] == ']');
  read.port = whole ? read_port(word + span, default_port) : 0;
  if (!read.port)
    return fst_fail(error, -EINVAL,
                    "\"%s\" is not an address such as head1:%u or [::1]:%u",
                    word, default_port, default_port);
  snprintf(read.host, sizeof read.host, "%.*s", host_length, host);
  snprintf(read.text, sizeof read.text, "%.*s:%u", span, word, read.port);
  *address = read;
  return 0;
}

int fst_addresses_add(fst_addresses *addresses, const char *text, size_t length,
                      fst_error *error) {
  const char *end = text + length;
  do {
    size_t span = FST_MIN(strcspn(text, ", "), (size_t)(end - text));
    size_t count = addresses->count;
    if (FST_RESERVE(addresses->items, addresses->capacity, count + 1) < 0)
      return fst_fail_memory(error);
    int status = fst_address_parse(text, span, FST_GMOND_PORT,
                                   &addresses->items[count], error);
    if (status < 0)
      return status;
    addresses->count++;
    text += span + strspn(text + span, ", ");
  } while (text < end);
  return 0;
}

void fst_addresses_release(fst_addresses *addresses) { free(addresses->items); }

bool fst_addresses_equal(const fst_addresses *left,
                         const fst_addresses *right) {
  bool equal = left->count == right->count;
  for (size_t i = 0; equal && i < left->count; i++)
    equal = strcmp(left->items[i].text, right->items[i].text) == 0;
  return equal;
}
