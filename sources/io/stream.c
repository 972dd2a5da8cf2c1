#include "sources/io/stream.h"

#include "core/base/array.h"
#include "sources/io/scratch.h"
#include "sources/io/unpack.h"

#include <fcntl.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct fst_stream {
  int file; /* can seek: the input, or the copy of a pipe */
  int pipe; /* -1 if there is none, or it has ended */
  off_t origin, offset, size;
  bool size_final;

  fst_unpacker *unpacker;
  bool converts;
  iconv_t converter;
  char pending[1 << 12]; /* unpacked, and not yet converted or given */
  size_t start, end;
};

static ssize_t read_raw(void *context, char *buffer, size_t size,
                        fst_error *error) {
  fst_stream *stream = context;
  bool from_pipe = stream->pipe >= 0 && stream->offset == stream->size;
  if (stream->size_final)
    size = FST_MIN((off_t)size, stream->size - stream->offset);
  ssize_t count;
  do
    count = from_pipe ? read(stream->pipe, buffer, size)
                      : pread(stream->file, buffer, size, stream->offset);
  while (count < 0 && errno == EINTR);
  if (count < 0)
    return fst_fail(error, -EIO, "%s", strerror(errno));
  if (from_pipe &&
      fst_scratch_write(stream->file, buffer, count, stream->size, error) < 0)
    return -EIO;
  stream->offset += count;
  stream->size = FST_MAX(stream->size, stream->offset);
  if (count == 0) {
    stream->size = stream->offset;
    stream->size_final = true;
  }
  if (count == 0 && from_pipe) {
    close(stream->pipe);
    stream->pipe = -1;
  }
  return count;
}

/* Reads until a few characters are pending, or the input ends. */
static int fill(fst_stream *stream, fst_error *error) {
  ssize_t count = 1;
  while (count > 0 && stream->end - stream->start < 8) {
    stream->end -= stream->start;
    memmove(stream->pending, stream->pending + stream->start, stream->end);
    stream->start = 0;
    count = fst_unpacker_read(stream->unpacker, stream->pending + stream->end,
                              sizeof stream->pending - stream->end, error);
    stream->end += FST_MAX(count, 0);
  }
  return FST_MIN(count, 0);
}

static bool starts_with(const fst_stream *stream, const char *magic) {
  return stream->end >= strlen(magic) &&
         memcmp(stream->pending, magic, strlen(magic)) == 0;
}

/* NULL for UTF-8. Without a byte order mark, the zero bytes tell. */
static const char *encoding_of(const fst_stream *stream) {
  const char *at = stream->pending;
  if (starts_with(stream, "\xff\xfe") || starts_with(stream, "\xfe\xff"))
    return "UTF-16";
  if (stream->end < 4 || !at[0] == !at[1] || !at[0] != !at[2] ||
      !at[1] != !at[3])
    return NULL;
  return at[0] ? "UTF-16LE" : "UTF-16BE";
}

static int choose_encoding(fst_stream *stream, fst_error *error) {
  static const struct {
    const char *magic, *kind;
  } foreign[] = {{"PK\3\4", "a zip archive or a spreadsheet"},
                 {"\xd0\xcf\x11\xe0", "a spreadsheet"},
                 {"PAR1", "a Parquet file"}};
  for (size_t i = 0; i < FST_COUNT(foreign); i++)
    if (starts_with(stream, foreign[i].magic))
      return fst_fail(error, -EINVAL,
                      "this is %s; give CSV, plain or packed with gzip, xz, "
                      "bzip2 or zstd",
                      foreign[i].kind);
  if (starts_with(stream, "\xef\xbb\xbf"))
    stream->start += 3;
  if (!encoding_of(stream))
    return 0;
  stream->converter = iconv_open("UTF-8", encoding_of(stream));
  stream->converts = (intptr_t)stream->converter != -1;
  if (!stream->converts)
    return fst_fail(error, -errno, "cannot read UTF-16: %s", strerror(errno));
  return 0;
}

static void stop_decoding(fst_stream *stream) {
  fst_unpacker_free(stream->unpacker);
  if (stream->converts)
    iconv_close(stream->converter);
  stream->converts = false;
  stream->start = stream->end = 0;
}

int fst_stream_rewind(fst_stream *stream, fst_error *error) {
  stop_decoding(stream);
  stream->offset = stream->origin;
  stream->unpacker = fst_unpacker_new(read_raw, stream);
  int status = stream->unpacker ? fill(stream, error) : fst_fail_memory(error);
  return status < 0 ? status : choose_encoding(stream, error);
}

static int open_input(fst_stream *stream, const char *path, fst_error *error) {
  stream->pipe = -1;
  stream->file = strcmp(path, "-") == 0
                     ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                     : open(path, O_RDONLY | O_CLOEXEC);
  struct stat about;
  if (stream->file < 0 || fstat(stream->file, &about) < 0)
    return fst_fail(error, -EIO, "%s", strerror(errno));
  if (S_ISREG(about.st_mode)) {
    stream->origin = lseek(stream->file, 0, SEEK_CUR);
    stream->size = about.st_size;
    return 0;
  }
  stream->pipe = stream->file;
  stream->file = fst_scratch_open(error);
  return stream->file < 0 ? stream->file : 0;
}

int fst_stream_open(const char *path, fst_stream **stream, fst_error *error) {
  fst_stream *opened = calloc(1, sizeof *opened);
  if (!opened)
    return fst_fail_memory(error);
  int status = open_input(opened, path, error);
  if (status == 0)
    status = fst_stream_rewind(opened, error);
  if (status < 0)
    fst_stream_free(opened);
  else
    *stream = opened;
  return status;
}

void fst_stream_free(fst_stream *stream) {
  if (!stream)
    return;
  stop_decoding(stream);
  if (stream->file >= 0)
    close(stream->file);
  if (stream->pipe >= 0)
    close(stream->pipe);
  free(stream);
}

ssize_t fst_stream_read(fst_stream *stream, char *buffer, size_t size,
                        fst_error *error) {
  if (!stream->converts && stream->start == stream->end)
    return fst_unpacker_read(stream->unpacker, buffer, size, error);
  int status = stream->converts ? fill(stream, error) : 0;
  if (status < 0)
    return status;
  char *from = stream->pending + stream->start;
  size_t left = stream->end - stream->start;
  if (!stream->converts) {
    size = FST_MIN(size, left);
    memcpy(buffer, from, size);
    stream->start += size;
    return (ssize_t)size;
  }
  size_t room = size;
  iconv(stream->converter, &from, &left, &buffer, &room);
  stream->start = stream->end - left;
  if (room == size && left)
    return fst_fail(error, -EINVAL, "the UTF-16 text is damaged");
  return (ssize_t)(size - room);
}

int fst_stream_peek(fst_stream *stream, char *head, size_t size,
                    fst_error *error) {
  char block[1024];
  ssize_t count = fst_stream_read(stream, block, sizeof block, error);
  size_t length = 0;
  for (ssize_t i = 0; i < count && length + 1 < size; i++)
    if (!strchr(" \t\r\n", block[i]))
      head[length++] = block[i];
  head[length] = '\0';
  return count < 0 ? (int)count : fst_stream_rewind(stream, error);
}

double fst_stream_progress(const fst_stream *stream) {
  bool known = stream->pipe < 0 && stream->size > 0;
  return known ? (double)stream->offset / (double)stream->size : 0;
}
