#include "sources/io/scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *folder(void) {
  const char *chosen = getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/tmp";
}

static int refuse(int cause, fst_error *error) {
  return fst_fail(error, -EIO,
                  "cannot use a temporary file in %s: %s; set TMPDIR to a "
                  "folder with room",
                  folder(), strerror(cause));
}

int fst_scratch_open(fst_error *error) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/fleetstate-XXXXXX", folder());
  int file = mkostemp(path, O_CLOEXEC);
  if (file < 0)
    return refuse(errno, error);
  unlink(path);
  return file;
}

int fst_scratch_write(int file, const void *bytes, size_t size, off_t offset,
                      fst_error *error) {
  for (size_t done = 0; done < size;) {
    ssize_t count =
        pwrite(file, (const char *)bytes + done, size - done, offset + done);
    if (count < 0 && errno != EINTR)
      return refuse(errno, error);
    done += count > 0 ? count : 0;
  }
  return 0;
}

int fst_scratch_read(int file, void *bytes, size_t size, off_t offset,
                     fst_error *error) {
  ssize_t count = pread(file, bytes, size, offset);
  return count == (ssize_t)size ? 0 : refuse(count < 0 ? errno : EIO, error);
}
