/* Reading the framing of DataDir's format 1, which had no versions or checksums
 * of its own. Every module's loader then sees version 1. */
#pragma once

#include "core/codec/codec.h"

/* Reads a length, and returns where that many bytes end. */
size_t fst_format1_begin(fst_codec *codec);

/* Skips whatever is left before `end`. */
void fst_format1_end(fst_codec *codec, size_t end);

/* Reads a list of named parts, such as fleets or SLOs. `load` may leave a part
 * unread. */
void fst_format1_parts(fst_codec *codec,
                       void (*load)(void *context, const char *name,
                                    fst_codec *codec),
                       void *context);
