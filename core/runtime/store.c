#include "core/runtime/store.h"

#include "core/runtime/distress.h"
#include "core/runtime/stored_file.h"
#include "core/runtime/thread.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A second copy of the alerts. It is written in place, in room that was taken
 * beforehand, so it is up to date also on a full disk. */
#define SPARE ".spare"
enum { SPARE_ROOM = 128 << 10, LARGEST_JSON = 1 << 30 };

typedef struct {
  bool was_read;
  fst_stored_file loaded;
  fst_error passed_over; /* its fault, if the spare was loaded in its place */
  bool untouchable;
  fst_error failure; /* of the last saving, or "" */
} file_state;

struct fst_store {
  const char *folder;
  fst_logger logger;
  int position; /* the open file that carries the lock, or -1 */
  int unlocked; /* while it is -1: the negative errno */
  fst_error unlocked_why;
  fst_time next_lock;
  fst_distress distress;
  file_state files[FST_STORED_COUNT];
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

static path with_ending(path name, const char *ending) {
  fst_text_append(name.text, sizeof name.text, "%s", ending);
  return name;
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
  opened->unlocked = status;
  opened->unlocked_why = status < 0 ? *error : (fst_error){""};
  if (status < 0)
    fst_log(&logger, FST_LOG_ERROR,
            "%s; nothing is saved until DataDir names a folder that the daemon "
            "may write to",
            error->message);
  *store = opened;
  return 0;
}

void fst_store_close(fst_store *store) {
  if (!store)
    return;
  for (fst_stored file = 0; file < FST_STORED_COUNT; file++)
    fst_stored_file_release(&store->files[file].loaded);
  fst_distress_set(&store->distress, store->folder, 0);
  if (store->position >= 0)
    close(store->position);
  free(store);
}

bool fst_store_is_writable(const fst_store *store) {
  return store->position >= 0;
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

int fst_store_read_json(const char *folder, fst_stored file, yajl_val *tree,
                        fst_error *error) {
  path name = path_of(folder, file);
  char *text;
  int status =
      fst_file_read(name.text, LARGEST_JSON, &text, &(size_t){0}, error);
  if (status < 0)
    return status;
  status = fst_json_parse(text, tree, error);
  free(text);
  double version = status == 0 ? fst_json_get_number(*tree, "version") : 0;
  if (status == 0 && version != FST_JSON_VERSION)
    status = fst_fail(error, -EINVAL, "it was written by %s",
                      version > FST_JSON_VERSION ? "a newer fleetstate"
                                                 : "another program");
  if (status < 0)
    fst_error_prefix(error, "%s", name.text);
  return status;
}

static void leave_alone(fst_store *store, fst_stored file, const char *why) {
  store->files[file].untouchable = true;
  fst_error_set(&store->files[file].failure, "%s; it is not saved over", why);
  fst_log(&store->logger, FST_LOG_ERROR, "%s",
          store->files[file].failure.message);
}

static bool is_newer(const char *one, const char *other) {
  struct stat a, b;
  return stat(one, &a) == 0 &&
         (stat(other, &b) < 0 || (a.st_mtim.tv_sec == b.st_mtim.tv_sec
                                      ? a.st_mtim.tv_nsec > b.st_mtim.tv_nsec
                                      : a.st_mtim.tv_sec > b.st_mtim.tv_sec));
}

/* One of format 1 is there because of a roll-back, and knows better. */
static void consider_spare(file_state *state, path name) {
  path spare_name = with_ending(name, SPARE);
  bool intact = fst_stored_file_is_intact(&state->loaded);
  if (intact &&
      (state->loaded.format == 1 || !is_newer(spare_name.text, name.text)))
    return;
  fst_stored_file spare;
  fst_stored_file_read(&spare, spare_name.text, &(fst_error){""});
  if (!fst_stored_file_is_intact(&spare)) {
    fst_stored_file_release(&spare);
    return;
  }
  state->passed_over = state->loaded.fault;
  if (state->loaded.bytes && !intact)
    fst_error_set(&state->passed_over, "is damaged");
  fst_stored_file_release(&state->loaded);
  state->loaded = spare;
}

int fst_store_load(fst_store *store, fst_stored file, fst_store_coder code,
                   void *context) {
  file_state *state = &store->files[file];
  if (!state->was_read) {
    path name = path_of(store->folder, file);
    fst_error error;
    int status = fst_stored_file_read(&state->loaded, name.text, &error);
    if (status == -ENOMEM)
      return status;
    if (status < 0 && status != -ENOENT && status != -ENOTDIR)
      leave_alone(store, file, error.message);
    if (file == FST_STORED_ALERTS)
      consider_spare(state, name);
    state->was_read = true;
  }
  return fst_stored_file_load(&state->loaded, code, context);
}

/* A second name costs no space, and the next saving leaves it as it is. */
static bool keep_as(path name, path copy) {
  return strcmp(name.text, copy.text) != 0 &&
         (unlink(copy.text) == 0 || errno == ENOENT) &&
         link(name.text, copy.text) == 0;
}

static void set_aside(fst_store *store, fst_stored file, const char *fault,
                      const char *outcome) {
  path name = path_of(store->folder, file), aside;
  int64_t number = fst_wall_time() / FST_SECOND;
  do {
    aside = name;
    fst_text_append(aside.text, sizeof aside.text, ".aside-%" PRId64, number++);
  } while (access(aside.text, F_OK) == 0 && strcmp(aside.text, name.text) != 0);
  fst_error why;
  fst_error_set(&why, "%s %s; %s", name.text, fault, outcome);
  if (store->position >= 0 &&
      (keep_as(name, aside) || rename(name.text, aside.text) == 0))
    fst_log(&store->logger, FST_LOG_ERROR, "%s; the file is kept as %s",
            why.message, basename(aside.text));
  else
    leave_alone(store, file, why.message);
}

static void tell_of_loading(fst_store *store, fst_stored file) {
  const file_state *state = &store->files[file];
  const fst_stored_file *loaded = &state->loaded;
  path name = path_of(store->folder, file);
  if (*state->passed_over.message)
    set_aside(store, file, state->passed_over.message, "its spare is used");
  else if (*loaded->fault.message)
    set_aside(store, file, loaded->fault.message,
              loaded->bytes ? "the rest is used" : "starting without it");
  else if (loaded->format == 1 && keep_as(name, with_ending(name, ".v1")))
    fst_log(&store->logger, FST_LOG_INFO,
            "%s is of format 1; it is kept as %s.v1, for a roll-back",
            name.text, fst_stored_name(file));
  else if (*loaded->unused.message &&
           keep_as(name, with_ending(name, ".previous")))
    fst_log(&store->logger, FST_LOG_WARNING,
            "%s holds %s, which these settings or this release have no use "
            "for; the file is kept as %s.previous",
            name.text, loaded->unused.message, fst_stored_name(file));
}

void fst_store_end_loading(fst_store *store) {
  /* The position is written in place and never synced, and holds the lock. */
  tell_of_loading(store, FST_STORED_MODELS);
  tell_of_loading(store, FST_STORED_ALERTS);
  for (fst_stored file = 0; file < FST_STORED_COUNT; file++)
    fst_stored_file_release(&store->files[file].loaded);
}

static void note_outcome(fst_store *store, fst_stored file, int status,
                         const fst_error *error) {
  fst_error *failure = &store->files[file].failure;
  /* That the whole folder is of no use was said at the start. */
  if (status < 0 && !*failure->message && store->position >= 0)
    fst_log(&store->logger, FST_LOG_ERROR, "%s; going on, and trying again",
            error->message);
  else if (status == 0 && *failure->message)
    fst_log(&store->logger, FST_LOG_INFO, "%s is being saved again",
            path_of(store->folder, file).text);
  *failure = status < 0 ? *error : (fst_error){""};
  if (file == FST_STORED_STATUS)
    fst_distress_set(&store->distress, store->folder,
                     status == -EBUSY ? 0 : -status);
}

/* Someone may remove the folder, and with it the lock. */
static void check_lock(fst_store *store) {
  struct stat about;
  if (store->position < 0 || fstat(store->position, &about) < 0 ||
      about.st_nlink)
    return;
  fst_log(&store->logger, FST_LOG_WARNING,
          "DataDir \"%s\" was removed or emptied; making it anew",
          store->folder);
  close(store->position);
  store->position = -1;
  store->next_lock = 0;
  for (fst_stored file = 0; file < FST_STORED_COUNT; file++)
    if (!store->files[file].untouchable)
      fst_error_set(&store->files[file].failure, "%s is gone",
                    path_of(store->folder, file).text);
}

static bool may_save(fst_store *store, fst_stored file) {
  check_lock(store);
  if (store->position < 0 && fst_steady_time() >= store->next_lock) {
    store->next_lock = fst_steady_time() + FST_SECOND;
    store->unlocked = take_lock(store, &store->unlocked_why);
  }
  if (store->position < 0 && !store->files[file].untouchable)
    note_outcome(store, file, store->unlocked, &store->unlocked_why);
  return store->position >= 0 && !store->files[file].untouchable;
}

typedef struct {
  fst_store_coder code;
  void *context;
  size_t size; /* once written */
} contents;

static int write_contents(void *context, int file) {
  contents *what = context;
  fst_codec codec = fst_codec_file_saver(file);
  fst_stored_file_begin(&codec);
  what->code(what->context, &codec);
  fst_codec_flush(&codec);
  free(codec.output);
  what->size = codec.position;
  return codec.status;
}

/* A failure shows in the saving of the file itself. */
static void write_spare(path name, contents *what) {
  int file = open(with_ending(name, SPARE).text,
                  O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
  if (file < 0)
    return;
  if (write_contents(what, file) == 0 && fdatasync(file) == 0)
    posix_fallocate(file, 0, (off_t)(what->size / SPARE_ROOM + 2) * SPARE_ROOM);
  close(file);
}

void fst_store_save(fst_store *store, fst_stored file, fst_store_coder code,
                    void *context) {
  if (!may_save(store, file))
    return;
  contents what = {code, context, 0};
  path name = path_of(store->folder, file);
  fst_error error;
  int status;
  if (file == FST_STORED_ALERTS)
    write_spare(name, &what);
  if (file != FST_STORED_POSITION)
    status = fst_file_replace_by(name.text, write_contents, &what,
                                 FST_FILE_DURABLE, &error);
  else if ((status = write_contents(&what, store->position)) < 0)
    fst_file_refuse("write", name.text, status, &error);
  note_outcome(store, file, status, &error);
}

void fst_store_save_text(fst_store *store, fst_stored file, const char *text) {
  if (!may_save(store, file))
    return;
  path name = path_of(store->folder, file);
  fst_error error;
  int status = text ? fst_file_replace(name.text, text, strlen(text),
                                       FST_FILE_QUICK, &error)
                    : fst_file_refuse("write", name.text, -ENOMEM, &error);
  note_outcome(store, file, status, &error);
}

const char *fst_store_failure(const fst_store *store, fst_stored file) {
  const char *why = store->files[file].failure.message;
  return *why ? why : NULL;
}
