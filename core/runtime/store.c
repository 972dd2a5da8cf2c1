#include "core/runtime/store.h"

#include "core/base/file.h"
#include "core/runtime/envelope.h"
#include "core/runtime/thread.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_FILE (SIZE_MAX / 4)

struct fst_store {
  const char *folder;
  fst_logger logger;
  int position; /* the open file that carries the lock, or -1 */
  bool untouchable[FST_STORED_COUNT];
  bool failing[FST_STORED_COUNT];
};

typedef struct {
  char text[FST_PATH_SIZE];
} path;

const char *fst_stored_name(fst_stored file) {
  static const char *const names[FST_STORED_COUNT] = {
      "models", "alerts", "position", "status.json", "report.json"};
  return names[file];
}

static path path_of(const char *folder, fst_stored file) {
  path result = {""};
  fst_text_append(result.text, sizeof result.text, "%s/%s", folder,
                  fst_stored_name(file));
  return result;
}

/* The lock belongs to the open file, so a child process or another plugin that
 * closes the same file does not drop it. */
static int take_lock(fst_store *store, fst_error *error) {
  int status = fst_file_make_folder(store->folder, error);
  if (status < 0)
    return status;
  path name = path_of(store->folder, FST_STORED_POSITION);
  int file = open(name.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
  struct flock whole = {.l_type = F_WRLCK};
  if (file >= 0 && fcntl(file, F_OFD_SETLK, &whole) == 0) {
    store->position = file;
    return 0;
  }
  int cause = errno;
  if (file >= 0)
    close(file);
  if (file >= 0 && (cause == EAGAIN || cause == EACCES))
    return fst_fail(error, -EBUSY,
                    "another daemon uses DataDir \"%s\"; give each its own",
                    store->folder);
  return fst_file_refuse("write", name.text, -cause, error);
}

int fst_store_open(const char *folder, fst_logger logger, fst_store **store,
                   fst_error *error) {
  fst_store *opened = malloc(sizeof *opened);
  if (!opened)
    return fst_fail_memory(error);
  *opened = (fst_store){.folder = folder, .logger = logger, .position = -1};
  int status = take_lock(opened, error);
  if (status == -EBUSY) {
    free(opened);
    return status;
  }
  if (status < 0)
    fst_log(&logger, FST_LOG_ERROR,
            "%s; nothing is saved until DataDir names a folder that the daemon "
            "may write to",
            error->message);
  *store = opened;
  return 0;
}

void fst_store_close(fst_store *store) {
  if (store && store->position >= 0)
    close(store->position);
  free(store);
}

bool fst_store_is_locked(const char *folder) {
  int file =
      open(path_of(folder, FST_STORED_POSITION).text, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  struct flock whole = {.l_type = F_RDLCK};
  bool locked =
      fcntl(file, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  close(file);
  return locked;
}

static void leave_alone(fst_store *store, fst_stored file, const char *why) {
  store->untouchable[file] = true;
  fst_log(&store->logger, FST_LOG_ERROR,
          "%s; starting without it, and not saving over it", why);
}

static void set_aside(fst_store *store, fst_stored file, const char *fault) {
  path name = path_of(store->folder, file);
  path aside;
  int64_t number = fst_wall_time() / FST_SECOND;
  do {
    aside = name;
    fst_text_append(aside.text, sizeof aside.text, ".aside-%" PRId64, number++);
  } while (access(aside.text, F_OK) == 0 && strcmp(aside.text, name.text) != 0);
  if (store->position >= 0 && strcmp(aside.text, name.text) != 0 &&
      rename(name.text, aside.text) == 0) {
    fst_log(&store->logger, FST_LOG_ERROR,
            "%s %s; it is kept as %s, and a new one is begun", name.text, fault,
            basename(aside.text));
    return;
  }
  fst_error why;
  fst_error_set(&why, "%s %s", name.text, fault);
  leave_alone(store, file, why.message);
}

int fst_store_load(fst_store *store, fst_stored file, fst_store_coder code,
                   void *context) {
  if (store->untouchable[file])
    return 0;
  char *bytes;
  size_t size;
  fst_error error;
  int status = fst_file_read(path_of(store->folder, file).text, LARGEST_FILE,
                             &bytes, &size, &error);
  if (status == -ENOMEM)
    return status;
  if (status < 0) {
    if (status != -ENOENT && status != -ENOTDIR)
      leave_alone(store, file, error.message);
    return 0;
  }
  fst_codec codec = fst_codec_loader(bytes, size);
  const char *fault = fst_envelope_open(&codec);
  if (!fault) {
    code(context, &codec);
    status = codec.status ? codec.status : 1;
  }
  free(bytes);
  /* The position is written in place and never synced, and holds the lock. */
  if (file != FST_STORED_POSITION && (fault || status == -EBADMSG))
    set_aside(store, file, fault ? fault : "is damaged");
  return status;
}

static void note_outcome(fst_store *store, fst_stored file, int status,
                         const fst_error *error) {
  if (status < 0 && !store->failing[file])
    fst_log(&store->logger, FST_LOG_ERROR, "%s; going on, and trying again",
            error->message);
  else if (status == 0 && store->failing[file])
    fst_log(&store->logger, FST_LOG_INFO, "%s is being saved again",
            path_of(store->folder, file).text);
  store->failing[file] = status < 0;
}

static int overwrite(int file, const fst_codec *codec) {
  ssize_t written = pwrite(file, codec->output, codec->position, 0);
  if (written < 0)
    return -errno;
  return (size_t)written == codec->position ? 0 : -ENOSPC;
}

void fst_store_save(fst_store *store, fst_stored file, fst_store_coder code,
                    void *context) {
  if (store->position < 0 || store->untouchable[file])
    return;
  fst_codec codec = fst_codec_saver();
  fst_envelope_begin(&codec);
  code(context, &codec);
  fst_envelope_seal(&codec);
  path name = path_of(store->folder, file);
  fst_error error;
  int status;
  if (codec.status)
    status = fst_file_refuse("write", name.text, codec.status, &error);
  else if (file != FST_STORED_POSITION)
    status = fst_file_replace(name.text, codec.output, codec.position,
                              FST_FILE_DURABLE, &error);
  else if ((status = overwrite(store->position, &codec)) < 0)
    fst_file_refuse("write", name.text, status, &error);
  free(codec.output);
  note_outcome(store, file, status, &error);
}

void fst_store_save_text(fst_store *store, fst_stored file, const char *text) {
  if (store->position < 0)
    return;
  path name = path_of(store->folder, file);
  fst_error error;
  int status = text ? fst_file_replace(name.text, text, strlen(text),
                                       FST_FILE_QUICK, &error)
                    : fst_file_refuse("write", name.text, -ENOMEM, &error);
  note_outcome(store, file, status, &error);
}

bool fst_store_is_failing(const fst_store *store, fst_stored file) {
  return store->failing[file];
}
