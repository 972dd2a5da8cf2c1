#include "core/base/file.h"

#include "core/base/array.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

int fst_file_refuse(const char *verb, const char *path, int code,
                    fst_error *error) {
  char reason[128];
  return fst_fail(error, code < 0 ? code : -EIO, "cannot %s %s: %s", verb, path,
                  strerror_r(-code, reason, sizeof reason));
}

static int read_all(int file, size_t most, char **bytes, size_t *size) {
  struct stat about;
  size_t expected = fstat(file, &about) == 0 ? about.st_size : 0;
  size_t capacity = 0;
  while (FST_MAX(expected, *size) <= most) {
    if (FST_RESERVE(*bytes, capacity, FST_MAX(expected, *size) + 4096) < 0)
      return -ENOMEM;
    ssize_t got = read(file, *bytes + *size, capacity - *size - 1);
    if (got == 0)
      return 0;
    if (got > 0)
      *size += got;
    else if (errno != EINTR)
      return -errno;
  }
  return -EFBIG;
}

int fst_file_read(const char *path, size_t most, char **bytes, size_t *size,
                  fst_error *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return fst_file_refuse("read", path, -errno, error);
  char *text = NULL;
  size_t length = 0;
  int status = read_all(file, most, &text, &length);
  close(file);
  if (status < 0 || !text) {
    free(text);
    return fst_file_refuse("read", path, status, error);
  }
  *bytes = text;
  *size = length;
  return 0;
}

int fst_file_write_at(int file, const void *bytes, size_t size, size_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t written = pwrite(file, (const char *)bytes + done, size - done,
                             (off_t)(offset + done));
    if (written >= 0)
      done += written;
    else if (errno != EINTR)
      return -errno;
  }
  return 0;
}

static int write_new(const char *path, int (*fill)(void *context, int file),
                     void *context, fst_file_care care) {
  int file =
      open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644);
  if (file < 0)
    return -errno;
  int status = fill(context, file);
  if (status == 0 && care == FST_FILE_DURABLE && fsync(file) < 0)
    status = -errno;
  if (close(file) < 0 && status == 0)
    status = -errno;
  return status;
}

/* Some file systems cannot sync a folder; the file is in place all the same. */
static void sync_folder_of(char *path) {
  int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

int fst_file_replace_by(const char *path, int (*fill)(void *context, int file),
                        void *context, fst_file_care care, fst_error *error) {
  char draft[FST_PATH_SIZE];
  if (snprintf(draft, sizeof draft, "%s.new", path) >= (int)sizeof draft)
    return fst_file_refuse("write", path, -ENAMETOOLONG, error);
  int status = write_new(draft, fill, context, care);
  if (status == 0 && rename(draft, path) < 0)
    status = -errno;
  if (status < 0) {
    unlink(draft);
    return fst_file_refuse("write", path, status, error);
  }
  if (care == FST_FILE_DURABLE)
    sync_folder_of(draft);
  return 0;
}

static int write_bytes(void *context, int file) {
  const struct iovec *bytes = context;
  return fst_file_write_at(file, bytes->iov_base, bytes->iov_len, 0);
}

int fst_file_replace(const char *path, const void *bytes, size_t size,
                     fst_file_care care, fst_error *error) {
  return fst_file_replace_by(path, write_bytes,
                             &(struct iovec){(void *)bytes, size}, care, error);
}

int fst_file_make_folder(const char *path, fst_error *error) {
  char part[FST_PATH_SIZE];
  size_t length = strlen(path);
  if (length >= sizeof part)
    return fst_file_refuse("make", path, -ENAMETOOLONG, error);
  for (size_t end = 1; end <= length; end++) {
    if (path[end] && path[end] != '/')
      continue;
    memcpy(part, path, end);
    part[end] = '\0';
    if (access(part, F_OK) < 0 && mkdir(part, 0755) < 0 && errno != EEXIST)
      return fst_file_refuse("make", part, -errno, error);
  }
  return 0;
}
