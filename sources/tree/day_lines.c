#include "sources/tree/day_lines.h"

#include "sources/io/number.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* Returns the bytes read. zlib passes a plain file through. */
static int read_bytes(fst_day_block *block, off_t *offset, size_t size,
                      fst_flaws *flaws) {
  errno = 0;
  gzFile file = gzopen(block->path, "rbe");
  if (!file && (!errno || errno == ENOMEM))
    return -ENOMEM;
  if (!file) {
    fst_flaws_note(flaws, "%s (%s)", block->path, strerror(errno));
    return 0;
  }
  gzbuffer(file, 1024);
  bool plain = gzdirect(file);
  struct stat about;
  if (*offset < 0)
    *offset = plain && stat(block->path, &about) == 0
                  ? FST_MAX(about.st_size - (off_t)size + 1, 0)
                  : 0;
  int count = *offset && gzseek(file, *offset, SEEK_SET) < 0
                  ? 0
                  : gzread(file, block->text, size);
  int fault;
  const char *message = gzerror(file, &fault);
  if (fault != Z_OK && fault != Z_MEM_ERROR)
    fst_flaws_note(flaws, "%s", message);
  gzclose(file);
  return fault == Z_MEM_ERROR ? -ENOMEM : FST_MAX(count, 0);
}

static fst_day_line parse_line(char *text, off_t offset) {
  fst_day_line line = {.text = text, .offset = offset};
  double seconds;
  const char *end = fst_number_scan(text, '.', &seconds);
  if (end && *end == ',' && seconds >= 0 &&
      seconds < fst_seconds(FST_TIME_MAX)) {
    line.time = llround(seconds * FST_SECOND);
    line.values = end;
  }
  return line;
}

int fst_day_block_read(fst_day_block *block, const fst_value_files *files,
                       fst_day_place place, size_t size, fst_flaws *flaws) {
  fst_day_file day = files->days[place.day];
  char date[32] = "";
  if (day.date)
    snprintf(date, sizeof date, "-%04u-%02u-%02u", day.date / 10000,
             day.date / 100 % 100, day.date % 100);
  snprintf(block->path, sizeof block->path, "%s%s%s", files->path, date,
           day.packed ? ".gz" : "");
  size = FST_MIN(size, FST_DAY_BLOCK);
  bool from_end = place.offset < 0;
  int count = read_bytes(block, &place.offset, size, flaws);
  if (count < 0)
    return count;
  block->count = 0;
  block->last = (size_t)count < size;
  char *start = block->text;
  for (char *end; (end = memchr(start, '\n', block->text + count - start));
       start = end + 1) {
    while (!*start)
      start++;
    end[end > start && end[-1] == '\r' ? -1 : 0] = '\0';
    if (from_end && place.offset && start == block->text)
      continue;
    if (FST_RESERVE(block->lines, block->capacity, block->count + 1) < 0)
      return -ENOMEM;
    block->lines[block->count++] =
        parse_line(start, place.offset + (start - block->text));
  }
  /* A crash can leave zero bytes before a line, even a whole block of them. */
  block->end =
      place.offset + (start > block->text ? start - block->text : count);
  return 0;
}
