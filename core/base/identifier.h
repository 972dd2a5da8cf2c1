/* A metric's name as part of a published identifier. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { FST_IDENTIFIER_SIZE = 128 };

/* "disk/disk_octets:write" becomes "disk.disk_octets.write". A name that could
 * not be told back from that, or does not fit, ends in a hash of itself. */
void fst_identifier_encode(const char *metric,
                           char encoded[FST_IDENTIFIER_SIZE]);

/* Whether an encoded name ends in such a hash. */
bool fst_identifier_has_hash(const char *encoded);

/* The reverse. False, with `metric` a copy of `encoded`, if characters other
 * than one '/' and one ':' were lost. */
bool fst_identifier_decode(const char *encoded,
                           char metric[FST_IDENTIFIER_SIZE]);
