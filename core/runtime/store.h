/* The daemon's DataDir. docs/storage.md describes its files. One thread uses a
 * store at a time. Failures are logged here, each once until it is cured. */
#pragma once

#include "core/base/log.h"
#include "core/codec/codec.h"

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
 * folder that cannot be written gives a store that only reads. */
int fst_store_open(const char *folder, fst_logger logger, fst_store **store,
                   fst_error *error);
void fst_store_close(fst_store *store);

/* Whether a daemon holds the folder's lock. */
bool fst_store_is_locked(const char *folder);

typedef void (*fst_store_coder)(void *context, fst_codec *codec);

/* Returns 1 if the file was loaded, 0 if `code` was not called, -ENOMEM, or
 * -EBADMSG if `code` met damage half way; the next call then gives 0. A file
 * that is of no use is set aside, or else never written to. */
int fst_store_load(fst_store *store, fst_stored file, fst_store_coder code,
                   void *context);

void fst_store_save(fst_store *store, fst_stored file, fst_store_coder code,
                    void *context);

/* For the files that other programs read. NULL is text that did not fit in
 * memory. */
void fst_store_save_text(fst_store *store, fst_stored file, const char *text);

/* Whether the last attempt to save the file failed. */
bool fst_store_is_failing(const fst_store *store, fst_stored file);
