/* Stored state is a tree of named sections. Each has its own version and
 * checksum, so one that is damaged, or newer than this code, costs only itself.
 * A group holds sections and groups, and no data of its own. */
#pragma once

#include "core/codec/codec.h"

/* Runs `call` inside a section. A loader finds it by name, and `call` sees the
 * stored version in codec->version; without a usable one, `call` is not run.
 *
 * To add a field, raise `version` here and guard the field with it. */
#define FST_SECTION(codec, name, version, call)                                \
  do {                                                                         \
    fst_section section_;                                                      \
    if (fst_section_enter(codec, &section_, name, version)) {                  \
      call;                                                                    \
      fst_section_leave(codec, &section_);                                     \
    }                                                                          \
  } while (0)

#define FST_GROUP(codec, name, call) FST_SECTION(codec, name, 0, call)

enum { FST_SECTION_NAME_SIZE = 128 };

typedef struct fst_section_entry fst_section_entry;

/* The fields are section.c's. */
typedef struct fst_section {
  struct fst_section *outer;
  const char *name;
  unsigned depth;
  uint32_t version;
  size_t head, start, end;
  size_t outer_size;
  fst_section_entry *entries; /* of a group that is being loaded */
  size_t entry_count, entry_capacity;
} fst_section;

/* Version 0 is a group. Leave what was entered, also after a failure. */
bool fst_section_enter(fst_codec *codec, fst_section *section, const char *name,
                       uint32_t version);
void fst_section_leave(fst_codec *codec, fst_section *section);

/* Loading: the name of the open group's next entry that has not been asked for
 * yet, or NULL. */
const char *fst_section_next(const fst_codec *codec);

/* Loading: passes over the rest of the open group without calling it unused,
 * and gives all its bytes. They can be saved again as they are, at that depth.
 */
const uint8_t *fst_section_take_whole(fst_codec *codec, size_t *size);

/* Whether the bytes are one group, with no damage anywhere inside. */
bool fst_sections_are_intact(const uint8_t *bytes, size_t size);

/* After a section's own loader refused it: marks it as damaged in `bytes`, the
 * loader's input, so that a new loader gets past it. False if there is none. */
bool fst_section_rule_out(const fst_codec *codec, uint8_t *bytes);
