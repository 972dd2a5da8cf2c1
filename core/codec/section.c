#include "core/codec/section.h"

#include "core/base/array.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MARK "\xf5SEC"

/* The name follows. */
typedef struct {
  char mark[4];
  uint32_t head_checksum; /* of all that follows `checksum`, with the name */
  uint32_t checksum;      /* of the contents; 0 for a group */
  uint16_t version;
  uint8_t depth;
  uint8_t name_length;
  uint64_t length;
} head;

enum { DEEPEST = 8 };

struct fst_section_entry {
  char name[FST_SECTION_NAME_SIZE];
  uint32_t version, checksum;
  size_t head, start, end;
  bool cut, asked;
};

static uint32_t head_checksum(const head *found, const void *name) {
  size_t from = offsetof(head, version);
  uint32_t sum =
      crc32_z(0, (const uint8_t *)found + from, sizeof *found - from);
  return crc32_z(sum, name, found->name_length);
}

static bool read_head(const uint8_t *bytes, size_t at, size_t end,
                      unsigned depth, fst_section_entry *entry) {
  head found;
  if (end - at < sizeof found)
    return false;
  memcpy(&found, bytes + at, sizeof found);
  const uint8_t *name = bytes + at + sizeof found;
  size_t start = at + sizeof found + found.name_length;
  if (memcmp(found.mark, MARK, sizeof found.mark) != 0 ||
      found.depth != depth || depth > DEEPEST ||
      found.name_length >= sizeof entry->name || start > end ||
      le32toh(found.head_checksum) != head_checksum(&found, name))
    return false;
  uint64_t length = le64toh(found.length);
  *entry = (fst_section_entry){.version = le16toh(found.version),
                               .checksum = le32toh(found.checksum),
                               .head = at,
                               .start = start,
                               .end = start + FST_MIN(length, end - start),
                               .cut = length > end - start};
  memcpy(entry->name, name, found.name_length);
  fst_text_clean(entry->name);
  return true;
}

static bool has_its_checksum(const uint8_t *bytes,
                             const fst_section_entry *entry) {
  return entry->checksum ==
         crc32_z(0, bytes + entry->start, entry->end - entry->start);
}

static bool are_intact(const uint8_t *bytes, size_t at, size_t end,
                       unsigned depth) {
  for (fst_section_entry entry; at < end; at = entry.end)
    if (!read_head(bytes, at, end, depth, &entry) || entry.cut ||
        !(entry.version ? has_its_checksum(bytes, &entry)
                        : are_intact(bytes, entry.start, entry.end, depth + 1)))
      return false;
  return true;
}

bool fst_sections_are_intact(const uint8_t *bytes, size_t size) {
  fst_section_entry root;
  return read_head(bytes, 0, size, 0, &root) && !root.cut &&
         are_intact(bytes, 0, root.end, 0);
}

/* The root is left out: it is the file. */
static void append_path(const fst_section *section, char *path, size_t size) {
  if (!section || !section->outer)
    return;
  append_path(section->outer, path, size);
  fst_text_append(path, size, "%s/", section->name);
}

static void report(fst_codec *codec, const char *name, fst_loss loss) {
  char path[DEEPEST * FST_SECTION_NAME_SIZE] = "";
  append_path(codec->section, path, sizeof path);
  fst_text_append(path, sizeof path, "%s", name);
  if (codec->lost)
    codec->lost(codec->context, path, loss);
}

/* After a damaged head, the next one is found by its mark. */
static void list_entries(fst_codec *codec, fst_section *group) {
  bool searching = false;
  for (size_t at = group->start; at < group->end;) {
    fst_section_entry entry;
    if (!read_head(codec->input, at, group->end, group->depth + 1, &entry)) {
      if (!searching)
        report(codec, "?", FST_LOSS_DAMAGED);
      searching = true;
      const uint8_t *mark = memmem(codec->input + at + 1, group->end - at - 1,
                                   MARK, strlen(MARK));
      at = mark ? (size_t)(mark - codec->input) : group->end;
      continue;
    }
    codec->status = FST_RESERVE(group->entries, group->entry_capacity,
                                group->entry_count + 1);
    if (codec->status)
      return;
    group->entries[group->entry_count++] = entry;
    searching = false;
    at = entry.end;
  }
}

static bool find_entry(fst_codec *codec, const char *name,
                       fst_section_entry *entry) {
  fst_section *group = codec->section;
  if (!group)
    return fst_codec_require(codec, read_head(codec->input, codec->position,
                                              codec->size, 0, entry) &&
                                        strcmp(entry->name, name) == 0);
  for (size_t i = 0; i < group->entry_count; i++)
    if (!group->entries[i].asked && strcmp(group->entries[i].name, name) == 0) {
      group->entries[i].asked = true;
      *entry = group->entries[i];
      return true;
    }
  return false;
}

static bool begin_loading(fst_codec *codec, fst_section *section) {
  fst_section_entry entry;
  if (!find_entry(codec, section->name, &entry))
    return false;
  bool newer =
      entry.version > section->version || (section->version && !entry.version);
  bool damaged = entry.cut || (entry.version && !codec->unchecked &&
                               !has_its_checksum(codec->input, &entry));
  if (newer || damaged)
    report(codec, section->name, newer ? FST_LOSS_NEWER : FST_LOSS_DAMAGED);
  codec->position = entry.end;
  /* What is left of a group that was cut short may still be of use. */
  if (newer || (damaged && entry.version))
    return false;
  section->version = entry.version;
  section->head = entry.head;
  codec->position = section->start = entry.start;
  codec->size = section->end = entry.end;
  return true;
}

static void begin_saving(fst_codec *codec, fst_section *section) {
  section->head = codec->position;
  fst_codec_numbers(codec, &(head){0}, sizeof(head), 1);
  fst_codec_numbers(codec, (char *)section->name, strlen(section->name), 1);
  section->start = codec->position;
  fst_codec_take_checksum(codec);
}

bool fst_section_enter(fst_codec *codec, fst_section *section, const char *name,
                       uint32_t version) {
  *section =
      (fst_section){.outer = codec->section,
                    .name = name,
                    .depth = codec->section ? codec->section->depth + 1 : 0,
                    .version = version,
                    .outer_size = codec->size};
  if (codec->status || (codec->loading && !begin_loading(codec, section)))
    return false;
  codec->section = section;
  codec->version = section->version;
  if (!codec->loading)
    begin_saving(codec, section);
  else if (!section->version)
    list_entries(codec, section);
  return true;
}

static void end_saving(fst_codec *codec, const fst_section *section) {
  uint32_t checksum = fst_codec_take_checksum(codec);
  head made = {.checksum = htole32(section->version ? checksum : 0),
               .version = htole16(section->version),
               .depth = section->depth,
               .name_length = strlen(section->name),
               .length = htole64(codec->position - section->start)};
  memcpy(made.mark, MARK, sizeof made.mark);
  made.head_checksum = htole32(head_checksum(&made, section->name));
  fst_codec_patch(codec, section->head, &made, sizeof made);
}

static void end_loading(fst_codec *codec, fst_section *section) {
  for (size_t i = 0; i < section->entry_count && !codec->status; i++)
    if (!section->entries[i].asked)
      report(codec, section->entries[i].name, FST_LOSS_UNUSED);
  free(section->entries);
  if (codec->status == -EBADMSG && section->version && !codec->refused)
    codec->refused = section->head + offsetof(head, checksum);
  codec->position = section->end;
  codec->size = section->outer_size;
}

void fst_section_leave(fst_codec *codec, fst_section *section) {
  if (codec->loading)
    end_loading(codec, section);
  else
    end_saving(codec, section);
  codec->section = section->outer;
  codec->version = UINT32_MAX;
}

const char *fst_section_next(const fst_codec *codec) {
  const fst_section *group = codec->section;
  for (size_t i = 0; i < group->entry_count && !codec->status; i++)
    if (!group->entries[i].asked)
      return group->entries[i].name;
  return NULL;
}

const uint8_t *fst_section_take_whole(fst_codec *codec, size_t *size) {
  fst_section *group = codec->section;
  group->entry_count = 0;
  *size = group->end - group->head;
  return codec->input + group->head;
}

bool fst_section_rule_out(const fst_codec *codec, uint8_t *bytes) {
  if (codec->refused)
    bytes[codec->refused] ^= 1;
  return codec->refused;
}
