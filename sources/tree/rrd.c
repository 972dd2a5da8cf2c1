#define RRD_EXPORT_DEPRECATED /* the structs of the file format */

#include "sources/tree/rrd.h"

#include "core/base/array.h"
#include "core/base/duration.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <rrd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An update takes microseconds, unless it waits for the disk. */
enum { PATIENCE_MS = 250, MOST_TRIES = 100, MOST_DEFINED = 1024 };

/* Where the parts of a header start. */
typedef struct {
  size_t archives, last_update, pointers, values;
} header_layout;

static int open_file(const char *path, off_t *size, fst_error *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat about;
  if (file >= 0 && fstat(file, &about) == 0) {
    *size = about.st_size;
    return file;
  }
  fst_error_set(error, "%s", strerror(errno));
  if (file >= 0)
    close(file);
  return -EIO;
}

static bool read_at(int file, void *bytes, size_t size, off_t offset) {
  return pread(file, bytes, size, offset) == (ssize_t)size;
}

/* Only asks about the writer's lock, which may be of our own process. */
static void await_writer(int file) {
  for (int waited = 0; waited < PATIENCE_MS; waited++) {
    struct flock lock = {.l_type = F_RDLCK};
    if (fcntl(file, F_OFD_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
      return;
    poll(NULL, 0, 1);
  }
}

static int read_layout(int file, stat_head_t *head, header_layout *at,
                       fst_error *error) {
  if (!read_at(file, head, sizeof *head, 0) ||
      memcmp(head->cookie, RRD_COOKIE, sizeof head->cookie) != 0 ||
      memcmp(head->version, RRD_VERSION5, sizeof head->version) > 0)
    return fst_fail(error, -EINVAL, "it is not an RRD file");
  if (head->float_cookie != FLOAT_COOKIE)
    return fst_fail(error, -EINVAL,
                    "it is from another architecture; move it with rrdtool "
                    "dump and restore");
  if (head->ds_cnt > FST_RRD_MOST_SOURCES || head->rra_cnt > MOST_DEFINED)
    return fst_fail(error, -EFBIG, "it has too many data sources or archives");
  bool old = memcmp(head->version, RRD_VERSION3, sizeof head->version) < 0;
  at->archives = sizeof *head + head->ds_cnt * sizeof(ds_def_t);
  at->last_update = at->archives + head->rra_cnt * sizeof(rra_def_t);
  at->pointers =
      at->last_update + (old ? sizeof(time_t) : sizeof(live_head_t)) +
      head->ds_cnt * (sizeof(pdp_prep_t) + head->rra_cnt * sizeof(cdp_prep_t));
  at->values = at->pointers + head->rra_cnt * sizeof(rra_ptr_t);
  return 0;
}

/* An update moves the rings first and the time last. So the two agree if no
 * writer is at work after they were read, and the time is still the same. */
static bool read_between_updates(int file, char *bytes,
                                 const header_layout *at) {
  for (int try = 0; try < MOST_TRIES; try++) {
    live_head_t later;
    if (!read_at(file, bytes, at->values, 0))
      return false;
    await_writer(file);
    if (read_at(file, &later, sizeof later, at->last_update) &&
        memcmp(&later.last_up, bytes + at->last_update, sizeof(time_t)) == 0)
      return true;
  }
  return false;
}

static int compare_rows(const void *left, const void *right) {
  const fst_rrd_archive *a = left;
  const fst_rrd_archive *b = right;
  return a->row != b->row ? FST_COMPARE(a->row, b->row)
                          : FST_COMPARE(a->start, b->start);
}

static bool parse_header(const stat_head_t *head, const char *bytes,
                         const header_layout *at, off_t size, fst_rrd *rrd) {
  static const char *const functions[] = {"AVERAGE", "MIN", "MAX"};
  const ds_def_t *sources = (const void *)(bytes + sizeof *head);
  const rra_def_t *archives = (const void *)(bytes + at->archives);
  const rra_ptr_t *pointers = (const void *)(bytes + at->pointers);
  rrd->step = head->pdp_step;
  rrd->last_update = *(const time_t *)(bytes + at->last_update);
  rrd->width = head->ds_cnt;
  rrd->archive_count = 0;
  if (!rrd->width || rrd->step <= 0 || rrd->last_update < 0 ||
      rrd->last_update > FST_TIME_MAX / FST_SECOND)
    return false;
  for (size_t i = 0; i < rrd->width; i++) {
    memcpy(rrd->sources[i].name, sources[i].ds_nam, DS_NAM_SIZE);
    rrd->sources[i].name[DS_NAM_SIZE - 1] = '\0';
    rrd->sources[i].is_gauge = strncmp(sources[i].dst, "GAUGE", DST_SIZE) == 0;
  }
  off_t offset = at->values;
  for (size_t i = 0; i < head->rra_cnt; i++) {
    const rra_def_t *found = &archives[i];
    if (!found->pdp_cnt || found->pdp_cnt > INT32_MAX / head->pdp_step ||
        found->row_cnt > INT32_MAX || pointers[i].cur_row >= found->row_cnt)
      return false;
    fst_rrd_function function = 0;
    while (function < FST_RRD_OTHER &&
           strncmp(found->cf_nam, functions[function], CF_NAM_SIZE) != 0)
      function++;
    int64_t row = found->pdp_cnt * rrd->step;
    int64_t end = fst_time_floor(rrd->last_update, row);
    int64_t start = end - row * (int64_t)found->row_cnt;
    if (function != FST_RRD_OTHER && rrd->archive_count < FST_RRD_MOST_ARCHIVES)
      rrd->archives[rrd->archive_count++] =
          (fst_rrd_archive){row,
                            FST_MAX(start, 0),
                            end,
                            function,
                            rrd->width,
                            found->row_cnt,
                            pointers[i].cur_row,
                            offset,
                            at->last_update,
                            size};
    offset += found->row_cnt * rrd->width * sizeof(double);
  }
  qsort(rrd->archives, rrd->archive_count, sizeof *rrd->archives, compare_rows);
  return offset <= size;
}

int fst_rrd_read_header(const char *path, fst_rrd *rrd, fst_error *error) {
  off_t size;
  int file = open_file(path, &size, error);
  if (file < 0)
    return file;
  stat_head_t head;
  header_layout at;
  char *bytes = NULL;
  int status = read_layout(file, &head, &at, error);
  if (status == 0 && !(bytes = malloc(at.values)))
    status = fst_fail_memory(error);
  if (status == 0 && !(read_between_updates(file, bytes, &at) &&
                       parse_header(&head, bytes, &at, size, rrd)))
    status = fst_fail(error, -EINVAL, "it is damaged or cut short");
  free(bytes);
  close(file);
  return status;
}

/* A row keeps its place in the ring until it is overwritten, and the time of
 * the last update then says so. */
int fst_rrd_read_rows(const char *path, fst_rrd_archive *archive, int64_t from,
                      size_t count, double *values, fst_error *error) {
  off_t size;
  int file = open_file(path, &size, error);
  if (file < 0)
    return file;
  size_t bytes = archive->width * sizeof(double);
  size_t age = (archive->end - from) / archive->row - 1;
  size_t first = (archive->newest + archive->rows - age) % archive->rows;
  size_t to_end = FST_MIN(count, archive->rows - first);
  bool read =
      size == archive->file_size &&
      read_at(file, values, to_end * bytes, archive->offset + first * bytes) &&
      (to_end == count || read_at(file, values + to_end * archive->width,
                                  (count - to_end) * bytes, archive->offset));
  await_writer(file);
  time_t now;
  read = read && read_at(file, &now, sizeof now, archive->last_update_offset) &&
         now >= archive->end;
  close(file);
  if (!read)
    return fst_fail(error, -EIO, "it was replaced");
  int64_t oldest = (now / archive->row - archive->rows) * archive->row;
  archive->start = FST_MIN(FST_MAX(archive->start, oldest), archive->end);
  for (; count && from < archive->start; count--, from += archive->row)
    for (size_t i = 0; i < archive->width; i++)
      *values++ = NAN;
  return 0;
}
