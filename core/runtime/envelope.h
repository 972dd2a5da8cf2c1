/* What every binary file in DataDir begins with: a mark, the format's version,
 * and the length and checksum of the rest. */
#pragma once

#include "core/codec/codec.h"

/* Rises with every change to what any codec function writes. */
enum { FST_FORMAT_VERSION = 2 };

/* Around the saving of a file's contents. */
void fst_envelope_begin(fst_codec *codec);
void fst_envelope_seal(fst_codec *codec);

/* Moves a loader to the contents and returns NULL, or says what is wrong with
 * the file, as in "is damaged". */
const char *fst_envelope_open(fst_codec *codec);
