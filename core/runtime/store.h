/* The daemon's DataDir. docs/storage.md describes its files. One thread uses a
 * store at a time. Failures are logged here, each once until it is cured. */
#pragma once

#include "core/base/log.h"
#include "core/codec/codec.h"
#include "core/codec/json.h"

/* Of the framing of the binary files. Their sections have their own. */
enum { FST_FORMAT_VERSION = 2 };

/* Of the JSON files, which gain fields without a change of it. */
enum { FST_JSON_VERSION = 1 };

typedef enum {
  FST_STORED_MODELS,
  FST_STORED_ALERTS,
  FST_STORED_POSITION,
  FST_STORED_STATUS,
  FST_STORED_REPORT,
  FST_STORED_COUNT
} fst_stored;

const char *fst_stored_name(fst_stored file);

typedef struct fst_store fst_store;

/* Makes the folder and takes its lock; -EBUSY if another daemon has that. A
 * folder that cannot be written gives a store that reads, and saves as soon as
 * it can. */
int fst_store_open(const char *folder, fst_logger logger, fst_store **store,
                   fst_error *error);
void fst_store_close(fst_store *store);

/* If not, that has been logged. */
bool fst_store_is_writable(const fst_store *store);

/* Whether a daemon holds the folder's lock. */
bool fst_store_is_locked(const char *folder);

/* Reads FST_STORED_STATUS or FST_STORED_REPORT. The caller frees `*tree`. */
int fst_store_read_json(const char *folder, fst_stored file, yajl_val *tree,
                        fst_error *error);

/* A loader of format 1 sees codec->version 1; any other enters its own root. */
typedef void (*fst_store_coder)(void *context, fst_codec *codec);

/* Returns 1 if the file was loaded, 0 if `code` was not called, or -ENOMEM.
 * -EBADMSG means that `code` met damage half way: start anew and call again,
 * which passes over what was damaged. A file that is not used whole is kept
 * under another name, or else never written to. */
int fst_store_load(fst_store *store, fst_stored file, fst_store_coder code,
                   void *context);

/* Logs what the loads left out, and frees what they read. */
void fst_store_end_loading(fst_store *store);

void fst_store_save(fst_store *store, fst_stored file, fst_store_coder code,
                    void *context);

/* For the files that other programs read. NULL is text that did not fit in
 * memory. */
void fst_store_save_text(fst_store *store, fst_stored file, const char *text);

/* Why the last attempt to save the file failed, or NULL. */
const char *fst_store_failure(const fst_store *store, fst_stored file);
