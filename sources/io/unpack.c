/* libarchive unpacks all but gzip: it does not check gzip's checksums, so a
 * damaged file would give wrong numbers. */
#include "sources/io/unpack.h"

#include "core/base/array.h"

#include <archive.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { LONGEST_MAGIC = 5 };

typedef struct {
  const char *name, *magic;
  int (*support)(struct archive *);
} packing;

static const packing packings[] = {
    {"gzip", "\x1f\x8b", NULL},
    {"xz", "\3757zXZ", archive_read_support_filter_xz},
    {"bzip2", "BZh", archive_read_support_filter_bzip2},
    {"zstd", "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd},
    {NULL, "", NULL}};

struct fst_unpacker {
  fst_read_function *read;
  void *context;
  int failure; /* of `read`, with its message in `error` */
  fst_error error;
  bool ended;
  const packing *packing; /* NULL until the first bytes were seen */
  struct archive *archive;
  z_stream gzip; /* its input is what waits in `block`, for any packing */
  bool between_members;
  Bytef block[1 << 16];
};

fst_unpacker *fst_unpacker_new(fst_read_function *read, void *context) {
  fst_unpacker *unpacker = calloc(1, sizeof *unpacker);
  if (unpacker) {
    unpacker->read = read;
    unpacker->context = context;
  }
  return unpacker;
}

void fst_unpacker_free(fst_unpacker *unpacker) {
  if (!unpacker)
    return;
  inflateEnd(&unpacker->gzip);
  archive_read_free(unpacker->archive);
  free(unpacker);
}

/* Reads until `wanted` bytes wait, and returns how many do. */
static size_t fill(fst_unpacker *from, size_t wanted) {
  z_stream *in = &from->gzip;
  while (in->avail_in < wanted && !from->ended) {
    ssize_t count =
        from->read(from->context, (char *)from->block + in->avail_in,
                   sizeof from->block - in->avail_in, &from->error);
    from->failure = FST_MIN(count, 0);
    from->ended = count <= 0;
    in->next_in = from->block;
    in->avail_in += FST_MAX(count, 0);
  }
  return in->avail_in;
}

static la_ssize_t give_block(struct archive *archive, void *context,
                             const void **block) {
  (void)archive;
  fst_unpacker *from = context;
  size_t count = fill(from, 1);
  *block = from->block;
  from->gzip.avail_in = 0;
  return (la_ssize_t)count;
}

static int start(fst_unpacker *from) {
  size_t count = fill(from, LONGEST_MAGIC);
  const packing *kind = packings;
  while (count < strlen(kind->magic) ||
         memcmp(from->block, kind->magic, strlen(kind->magic)) != 0)
    kind++;
  from->packing = kind;
  if (!kind->support)
    return kind->name && inflateInit2(&from->gzip, 16 + MAX_WBITS) ? -ENOMEM
                                                                   : 0;
  if (!(from->archive = archive_read_new()) || kind->support(from->archive) ||
      archive_read_support_format_raw(from->archive))
    return -ENOMEM;
  struct archive_entry *entry;
  return archive_read_open(from->archive, from, NULL, give_block, NULL) ||
                 archive_read_next_header(from->archive, &entry)
             ? -EINVAL
             : 0;
}

static ssize_t read_gzip(fst_unpacker *from, char *buffer, size_t size) {
  z_stream *gzip = &from->gzip;
  gzip->next_out = (Bytef *)buffer;
  gzip->avail_out = size;
  while (gzip->avail_out == size && (fill(from, 1) || !from->between_members)) {
    if (from->between_members)
      inflateReset(gzip);
    int status = inflate(gzip, Z_NO_FLUSH);
    from->between_members = status == Z_STREAM_END;
    /* What came before a fault is given first; zlib then repeats the fault. */
    if (status != Z_OK && !from->between_members && gzip->avail_out == size)
      return status == Z_MEM_ERROR ? -ENOMEM : -EINVAL;
  }
  return (ssize_t)(size - gzip->avail_out);
}

static ssize_t read_plain(fst_unpacker *from, char *buffer, size_t size) {
  size_t count = FST_MIN(size, from->gzip.avail_in);
  memcpy(buffer, from->gzip.next_in, count);
  from->gzip.next_in += count;
  from->gzip.avail_in -= count;
  return (ssize_t)count;
}

ssize_t fst_unpacker_read(void *context, char *buffer, size_t size,
                          fst_error *error) {
  fst_unpacker *from = context;
  ssize_t count = from->packing ? 0 : start(from);
  if (!from->packing->name && !from->gzip.avail_in && !from->ended)
    return from->read(from->context, buffer, size, error);
  if (count == 0)
    count = from->archive ? archive_read_data(from->archive, buffer, size)
            : from->packing->name ? read_gzip(from, buffer, size)
                                  : read_plain(from, buffer, size);
  if (from->failure)
    return fst_fail(error, from->failure, "%s", from->error.message);
  if (count >= 0)
    return count;
  if (from->archive ? archive_errno(from->archive) == ENOMEM : count == -ENOMEM)
    return fst_fail_memory(error);
  return fst_fail(error, -EINVAL, "the %s data is %s", from->packing->name,
                  from->ended ? "cut short" : "damaged");
}
