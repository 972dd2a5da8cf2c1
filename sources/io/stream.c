#include "sources/io/stream.h"

#include "core/base/array.h"
#include "sources/io/scratch.h"

#include <fcntl.h>
#include <iconv.h>
#include <lzma.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK = 1 << 16, XZ_MEMORY = 256 << 20 };

typedef enum { PLAIN, GZIP, XZ } packing;

/* Bytes that one layer has produced and the next has yet to take. */
typedef struct {
  char bytes[BLOCK];
  size_t start, end;
} pending;

struct fst_stream {
  int file; /* can seek: the input, or the copy of a pipe */
  int pipe; /* -1 if there is none, or it has ended */
  off_t origin, offset, size;
  bool size_final;

  packing packing;
  pending packed;
  z_stream gzip;
  lzma_stream xz;
  bool whole; /* the decoder stands at the end of a compressed member */

  pending encoded;
  bool converts;
  iconv_t converter;
};

static size_t waiting(const pending *queue) {
  return queue->end - queue->start;
}

static size_t take(pending *queue, char *buffer, size_t size) {
  size_t count = FST_MIN(size, waiting(queue));
  memcpy(buffer, queue->bytes + queue->start, count);
  queue->start += count;
  return count;
}

static bool starts_with(const pending *queue, const char *magic) {
  return waiting(queue) >= strlen(magic) &&
         memcmp(queue->bytes + queue->start, magic, strlen(magic)) == 0;
}

typedef ssize_t read_function(fst_stream *, char *, size_t, fst_error *);

/* Reads until `wanted` bytes wait, or the input ends. */
static int fill(fst_stream *stream, pending *queue, size_t wanted,
                read_function *read_more, fst_error *error) {
  while (waiting(queue) < wanted) {
    memmove(queue->bytes, queue->bytes + queue->start, waiting(queue));
    queue->end -= queue->start;
    queue->start = 0;
    ssize_t count =
        read_more(stream, queue->bytes + queue->end, BLOCK - queue->end, error);
    if (count <= 0)
      return (int)count;
    queue->end += count;
  }
  return 0;
}

static ssize_t read_raw(fst_stream *stream, char *buffer, size_t size,
                        fst_error *error) {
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

static ssize_t run_gzip(fst_stream *stream, char *buffer, size_t size,
                        fst_error *error) {
  z_stream *gzip = &stream->gzip;
  if (stream->whole)
    inflateReset(gzip);
  gzip->next_in = (Bytef *)stream->packed.bytes + stream->packed.start;
  gzip->avail_in = waiting(&stream->packed);
  gzip->next_out = (Bytef *)buffer;
  gzip->avail_out = size;
  int status = inflate(gzip, Z_NO_FLUSH);
  stream->packed.start = stream->packed.end - gzip->avail_in;
  stream->whole = status == Z_STREAM_END;
  if (status == Z_MEM_ERROR)
    return fst_fail_memory(error);
  if (status != Z_OK && !stream->whole)
    return fst_fail(error, -EINVAL, "the gzip data is %s",
                    status == Z_BUF_ERROR ? "cut short" : "damaged");
  return (ssize_t)(size - gzip->avail_out);
}

static ssize_t run_xz(fst_stream *stream, char *buffer, size_t size,
                      fst_error *error) {
  lzma_stream *xz = &stream->xz;
  xz->next_in = (uint8_t *)stream->packed.bytes + stream->packed.start;
  xz->avail_in = waiting(&stream->packed);
  xz->next_out = (uint8_t *)buffer;
  xz->avail_out = size;
  lzma_ret status = lzma_code(xz, xz->avail_in ? LZMA_RUN : LZMA_FINISH);
  stream->packed.start = stream->packed.end - xz->avail_in;
  stream->whole = status == LZMA_STREAM_END;
  if (status == LZMA_MEM_ERROR)
    return fst_fail_memory(error);
  if (status == LZMA_MEMLIMIT_ERROR)
    return fst_fail(error, -EFBIG,
                    "the xz data needs over %d MB to unpack; use xzcat",
                    XZ_MEMORY >> 20);
  if (status != LZMA_OK && !stream->whole)
    return fst_fail(error, -EINVAL, "the xz data is %s",
                    status == LZMA_BUF_ERROR ? "cut short" : "damaged");
  return (ssize_t)(size - xz->avail_out);
}

static ssize_t read_unpacked(fst_stream *stream, char *buffer, size_t size,
                             fst_error *error) {
  if (stream->packing == PLAIN)
    return waiting(&stream->packed)
               ? (ssize_t)take(&stream->packed, buffer, size)
               : read_raw(stream, buffer, size, error);
  ssize_t count = 0;
  while (count == 0) {
    int status = fill(stream, &stream->packed, 1, read_raw, error);
    if (status < 0 || (stream->whole && !waiting(&stream->packed)))
      return status;
    count = (stream->packing == GZIP ? run_gzip : run_xz)(stream, buffer, size,
                                                          error);
  }
  return count;
}

static int choose_packing(fst_stream *stream, fst_error *error) {
  static const struct {
    const char *magic, *kind;
  } foreign[] = {{"PK\3\4", "a zip archive or a spreadsheet"},
                 {"\xd0\xcf\x11\xe0", "a spreadsheet"},
                 {"\x28\xb5\x2f\xfd", "packed with zstd"},
                 {"BZh9", "packed with bzip2"},
                 {"PAR1", "a Parquet file"}};
  int status = fill(stream, &stream->packed, 8, read_raw, error);
  if (status < 0)
    return status;
  for (size_t i = 0; i < FST_COUNT(foreign); i++)
    if (starts_with(&stream->packed, foreign[i].magic))
      return fst_fail(error, -EINVAL,
                      "this is %s; give CSV, plain or packed with gzip or xz",
                      foreign[i].kind);
  bool ready = true;
  if (starts_with(&stream->packed, "\x1f\x8b")) {
    stream->packing = GZIP;
    ready = inflateInit2(&stream->gzip, 16 + MAX_WBITS) == Z_OK;
  } else if (starts_with(&stream->packed, "\3757zXZ")) {
    stream->packing = XZ;
    ready = lzma_stream_decoder(&stream->xz, XZ_MEMORY, LZMA_CONCATENATED) ==
            LZMA_OK;
  }
  return ready ? 0 : fst_fail_memory(error);
}

static int choose_encoding(fst_stream *stream, fst_error *error) {
  pending *head = &stream->encoded;
  int status = fill(stream, head, 4, read_unpacked, error);
  if (status < 0)
    return status;
  if (starts_with(head, "\xef\xbb\xbf"))
    head->start += 3;
  if (!starts_with(head, "\xff\xfe") && !starts_with(head, "\xfe\xff"))
    return 0;
  stream->converter = iconv_open("UTF-8", "UTF-16");
  stream->converts = (intptr_t)stream->converter != -1;
  if (!stream->converts)
    return fst_fail(error, -errno, "cannot read UTF-16: %s", strerror(errno));
  return 0;
}

static void stop_decoding(fst_stream *stream) {
  if (stream->packing == GZIP)
    inflateEnd(&stream->gzip);
  lzma_end(&stream->xz);
  if (stream->converts)
    iconv_close(stream->converter);
  stream->packing = PLAIN;
  stream->converts = stream->whole = false;
  stream->packed.start = stream->packed.end = 0;
  stream->encoded.start = stream->encoded.end = 0;
}

int fst_stream_rewind(fst_stream *stream, fst_error *error) {
  stop_decoding(stream);
  stream->offset = stream->origin;
  int status = choose_packing(stream, error);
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
  pending *queue = &stream->encoded;
  if (!stream->converts)
    return waiting(queue) ? (ssize_t)take(queue, buffer, size)
                          : read_unpacked(stream, buffer, size, error);
  int status = fill(stream, queue, 8, read_unpacked, error);
  if (status < 0)
    return status;
  char *from = queue->bytes + queue->start;
  size_t left = waiting(queue);
  size_t room = size;
  iconv(stream->converter, &from, &left, &buffer, &room);
  queue->start = queue->end - left;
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
