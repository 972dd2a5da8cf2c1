#include "core/runtime/distress.h"

#include "core/base/file.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOTE "%s/settings-error"

void fst_distress_set(fst_distress *distress, const char *folder, int cause) {
  if (cause == distress->cause)
    return;
  if (distress->cause)
    close(distress->folder);
  if (distress->cause == FST_DISTRESS_OFF) {
    char path[FST_PATH_SIZE];
    snprintf(path, sizeof path, NOTE, folder);
    unlink(path);
  }
  distress->folder =
      cause ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  distress->cause = distress->folder < 0 ? 0 : cause;
  if (distress->cause)
    fcntl(distress->folder, F_OFD_SETLK,
          &(struct flock){.l_type = F_RDLCK, .l_start = cause, .l_len = 1});
}

void fst_distress_set_off(fst_distress *distress, const char *folder,
                          const char *why) {
  char path[FST_PATH_SIZE];
  snprintf(path, sizeof path, NOTE, folder);
  fst_error ignored; /* the log has it too */
  if (fst_file_make_folder(folder, &ignored) == 0)
    fst_file_replace(path, why, strlen(why), FST_FILE_QUICK, &ignored);
  fst_distress_set(distress, folder, FST_DISTRESS_OFF);
}

bool fst_distress_read(const char *folder, fst_error *why) {
  int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (file < 0)
    return false;
  struct flock any = {.l_type = F_WRLCK};
  bool locked = fcntl(file, F_OFD_GETLK, &any) == 0 && any.l_type != F_UNLCK;
  close(file);
  if (!locked || any.l_start < 1 || any.l_start > FST_DISTRESS_OFF)
    return false;
  if (any.l_start < FST_DISTRESS_OFF) {
    fst_file_refuse("write to", folder, (int)-any.l_start, why);
    fst_error_prefix(why, "the daemon runs, but its status is not known");
    return true;
  }
  char path[FST_PATH_SIZE], *note = NULL;
  snprintf(path, sizeof path, NOTE, folder);
  if (fst_file_read(path, sizeof why->message, &note, &(size_t){0}, why) == 0)
    fst_text_clean(note);
  fst_error_set(why, "the daemon runs, but the plugin is off: %s",
                note ? note : "its log says why");
  free(note);
  return true;
}
