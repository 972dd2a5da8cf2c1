/* The log is written ahead, so that readers and the writer never wait for each
 * other, and a crash leaves nothing to undo. Its two side files are kept, as a
 * reader who may not write cannot make them. */
#include "core/incidents/journal.h"

#include "core/base/array.h"
#include "core/base/file.h"

#include <math.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VERSION = 1, PATIENCE_MS = 2000 };

static const char schema[] =
    "CREATE TABLE incident("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, fleet TEXT NOT NULL,"
    " began REAL NOT NULL, ended REAL, updated REAL NOT NULL,"
    " label TEXT, false_reason TEXT, similar TEXT NOT NULL,"
    " summary TEXT NOT NULL, signatures TEXT NOT NULL, detail TEXT NOT NULL);"
    "CREATE INDEX incident_began ON incident(began);"
    "PRAGMA user_version = 1";

struct fst_journal {
  sqlite3 *db;
  char path[FST_PATH_SIZE];
};

static int failure(const fst_journal *journal, fst_error *error) {
  int code = sqlite3_errcode(journal->db) & 0xff;
  int system = sqlite3_system_errno(journal->db);
  char reason[128];
  bool has_reason = system && (code == SQLITE_CANTOPEN || code == SQLITE_IOERR);
  return fst_fail(error,
                  code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? -EBADMSG
                  : code == SQLITE_NOMEM                          ? -ENOMEM
                                                                  : -EIO,
                  "%s: %s", journal->path,
                  has_reason ? strerror_r(system, reason, sizeof reason)
                             : sqlite3_errmsg(journal->db));
}

static int run(fst_journal *journal, const char *sql, fst_error *error) {
  return sqlite3_exec(journal->db, sql, NULL, NULL, NULL) == SQLITE_OK
             ? 0
             : failure(journal, error);
}

/* Binds a value for each letter of `types`: i, an int64_t; t, an fst_time; s, a
 * string. A time of 0 and a NULL string are NULL. Gives NULL after a failure.
 */
static sqlite3_stmt *prepare(fst_journal *journal, const char *sql,
                             const char *types, ...) {
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(journal->db, sql, -1, &statement, NULL);
  va_list values;
  va_start(values, types);
  for (int i = 0; statement && types[i]; i++) {
    if (types[i] == 's') {
      sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1,
                        SQLITE_STATIC);
      continue;
    }
    int64_t number = va_arg(values, int64_t);
    if (types[i] == 'i')
      sqlite3_bind_int64(statement, i + 1, number);
    else if (number)
      sqlite3_bind_double(statement, i + 1, fst_seconds(number));
  }
  va_end(values);
  return statement;
}

/* Calls `take`, which may be NULL, for each row, and returns their number. */
static int each_row(fst_journal *journal, sqlite3_stmt *statement,
                    void (*take)(sqlite3_stmt *row, void *context),
                    void *context, fst_error *error) {
  int rows = 0, code = SQLITE_ERROR;
  for (; statement && (code = sqlite3_step(statement)) == SQLITE_ROW; rows++)
    if (take)
      take(statement, context);
  int status = code == SQLITE_DONE ? rows : failure(journal, error);
  sqlite3_finalize(statement);
  return status;
}

static int change(fst_journal *journal, sqlite3_stmt *statement,
                  fst_error *error) {
  int status = each_row(journal, statement, NULL, NULL, error);
  return status < 0 ? status : sqlite3_changes(journal->db);
}

static void take_number(sqlite3_stmt *row, void *number) {
  *(int64_t *)number = sqlite3_column_int64(row, 0);
}

static int number_of(fst_journal *journal, const char *sql, int64_t *number,
                     fst_error *error) {
  *number = 0;
  return each_row(journal, prepare(journal, sql, ""), take_number, number,
                  error);
}

static const char *text_of(sqlite3_stmt *row, int column) {
  return (const char *)sqlite3_column_text(row, column);
}

/* NULL if it is no JSON. */
static yajl_val tree_of(sqlite3_stmt *row, int column) {
  yajl_val tree = NULL;
  if (text_of(row, column))
    fst_json_parse(text_of(row, column), &tree, &(fst_error){""});
  return tree;
}

static fst_time time_of(sqlite3_stmt *row, int column) {
  return llround(fmin(fmax(sqlite3_column_double(row, column) * FST_SECOND, 0),
                      FST_TIME_MAX));
}

static int set_up(fst_journal *journal, fst_journal_access access,
                  fst_error *error) {
  sqlite3_busy_timeout(journal->db, PATIENCE_MS);
  sqlite3_file_control(journal->db, "main", SQLITE_FCNTL_PERSIST_WAL,
                       &(int){1});
  int64_t version;
  int status = number_of(journal, "PRAGMA user_version", &version, error);
  if (status < 0)
    return status;
  if (version > VERSION)
    return fst_fail(
        error, -ENOTSUP,
        "%s has version %lld, of a later release; this one knows %d",
        journal->path, (long long)version, VERSION);
  if (access != FST_JOURNAL_CREATE)
    return version ? 0 : fst_fail(error, -ENOENT, "%s is empty", journal->path);
  status = run(journal,
               "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA "
               "wal_autocheckpoint = 32;"
               "PRAGMA journal_size_limit = 131072; PRAGMA temp_store = MEMORY",
               error);
  if (status < 0 || version || (status = fst_journal_begin(journal, error)) < 0)
    return status;
  return fst_journal_commit(journal, run(journal, schema, error), error);
}

/* Without side files, as in a copy, nobody is writing to it. */
static void locate(const fst_journal *journal, fst_journal_access wanted,
                   char *uri, size_t size) {
  char side[FST_PATH_SIZE + 8] = "";
  fst_text_append(side, sizeof side, "%s-wal", journal->path);
  fst_text_append(uri, size, "file:");
  for (const char *at = journal->path; *at; at++)
    fst_text_append(uri, size, "%%%02X", (unsigned char)*at);
  if (wanted == FST_JOURNAL_READ && access(side, F_OK) < 0)
    fst_text_append(uri, size, "?immutable=1");
}

int fst_journal_open(const char *folder, fst_journal_access wanted,
                     fst_journal **journal, fst_error *error) {
  static const int flags[] = {[FST_JOURNAL_READ] = SQLITE_OPEN_READONLY,
                              [FST_JOURNAL_EDIT] = SQLITE_OPEN_READWRITE,
                              [FST_JOURNAL_CREATE] =
                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
  fst_journal *made = FST_ARRAY(fst_journal, 1);
  if (!made)
    return fst_fail_memory(error);
  char uri[3 * FST_PATH_SIZE + 32] = "";
  fst_text_append(made->path, sizeof made->path, "%s/%s", folder ? folder : "",
                  FST_JOURNAL_NAME);
  locate(made, wanted, uri, sizeof uri);
  int status;
  if (wanted != FST_JOURNAL_CREATE && access(made->path, R_OK) < 0)
    status = fst_file_refuse("read", made->path, -errno, error);
  else if (sqlite3_open_v2(folder ? uri : ":memory:", &made->db,
                           flags[wanted] | SQLITE_OPEN_URI, NULL) != SQLITE_OK)
    status = failure(made, error);
  else
    status = set_up(made, wanted, error);
  if (status < 0)
    fst_journal_close(made);
  else
    *journal = made;
  return status;
}

void fst_journal_close(fst_journal *journal) {
  if (journal)
    sqlite3_close(journal->db);
  free(journal);
}

int fst_journal_begin(fst_journal *journal, fst_error *error) {
  return run(journal, "BEGIN IMMEDIATE", error);
}

int fst_journal_commit(fst_journal *journal, int status, fst_error *error) {
  if (status >= 0)
    status = run(journal, "COMMIT", error);
  if (status < 0)
    run(journal, "ROLLBACK", &(fst_error){""});
  /* So that the main file is whole, for those who copy only that. */
  sqlite3_wal_checkpoint(journal->db, NULL);
  return status;
}

static void describe_similar(const fst_incident *incident, fst_json *json) {
  fst_json_array(json, "similar");
  for (size_t i = 0; i < incident->similar_count; i++) {
    fst_json_object(json, NULL);
    fst_json_number(json, "id", incident->similar[i].id);
    fst_json_rounded(json, "similarity", incident->similar[i].similarity, 3);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

static void describe_signatures(const fst_incident *incident, fst_json *json) {
  fst_signature_describe(&incident->diagnosis.signature, json);
  fst_json_object(json, "first");
  fst_signature_describe(&incident->first_signature, json);
  fst_json_end_object(json);
}

int fst_journal_put(fst_journal *journal, const char *fleet,
                    const fst_incident *incident, fst_error *error) {
  static void (*const writers[])(const fst_incident *, fst_json *) = {
      describe_similar, fst_incident_describe_briefly, describe_signatures,
      fst_incident_describe_fully};
  fst_json *json[FST_COUNT(writers)] = {0};
  const char *texts[FST_COUNT(writers)] = {0};
  int status = 0;
  for (size_t i = 0; i < FST_COUNT(writers); i++) {
    if ((json[i] = fst_json_new(false))) {
      fst_json_object(json[i], NULL);
      writers[i](incident, json[i]);
      fst_json_end_object(json[i]);
      texts[i] = fst_json_finish(json[i]);
    }
    status = texts[i] ? status : fst_fail_memory(error);
  }
  if (status == 0)
    status = change(journal,
                    prepare(journal,
                            "INSERT INTO incident(id, fleet, began, ended, "
                            "updated, similar, summary, signatures, detail)"
                            " VALUES(?1, ?2, ifnull(?3, 0), ?4, ifnull(?5, 0), "
                            "?6, ?7, ?8, ?9) ON CONFLICT(id) DO UPDATE"
                            " SET ended = ?4, updated = ifnull(?5, 0), similar "
                            "= ?6, summary = ?7, signatures = ?8, detail = ?9",
                            "istttssss", incident->id, fleet, incident->from,
                            incident->to, incident->updated, texts[0], texts[1],
                            texts[2], texts[3]),
                    error);
  for (size_t i = 0; i < FST_COUNT(writers); i++)
    fst_json_free(json[i]);
  return FST_MIN(status, 0);
}

int fst_journal_of_tracker(const fst_tracker *tracker, const char *fleet,
                           fst_journal **journal, fst_error *error) {
  fst_journal *made = NULL;
  int status = fst_journal_open(NULL, FST_JOURNAL_CREATE, &made, error);
  const fst_incident *incident;
  for (size_t i = 0;
       status >= 0 && (incident = fst_tracker_incident(tracker, i)); i++)
    status = fst_journal_put(made, fleet, incident, error);
  if (status < 0)
    fst_journal_close(made);
  else
    *journal = made;
  return status;
}

int fst_journal_note(fst_journal *journal, int64_t id, fst_note_kind kind,
                     const char *text, fst_error *error) {
  int status = change(
      journal,
      prepare(journal,
              kind == FST_NOTE_LABEL
                  ? "UPDATE incident SET label = nullif(?2, '') WHERE id = ?1"
                  : "UPDATE incident SET false_reason = nullif(?2, '') WHERE "
                    "id = ?1",
              "is", id, text),
      error);
  return FST_MIN(status, 0);
}

int fst_journal_prune(fst_journal *journal, fst_time time, size_t bytes,
                      fst_error *error) {
  int status = change(
      journal,
      prepare(journal, "DELETE FROM incident WHERE began < ?1 AND ended < ?1",
              "t", time),
      error);
  for (int64_t used; status >= 0;) {
    status =
        number_of(journal,
                  "SELECT (page_count - freelist_count) * page_size FROM "
                  "pragma_page_count, pragma_freelist_count, pragma_page_size",
                  &used, error);
    if (status < 0 || (size_t)used <= bytes)
      break;
    status = change(
        journal,
        prepare(journal,
                "DELETE FROM incident WHERE id = (SELECT id FROM incident "
                "WHERE ended NOT NULL ORDER BY label NOT NULL, began LIMIT 1)",
                ""),
        error);
    if (status == 0)
      break;
  }
  return FST_MIN(status, 0);
}

int fst_journal_end_open(fst_journal *journal, fst_error *error) {
  return run(journal, "UPDATE incident SET ended = updated WHERE ended IS NULL",
             error);
}

static void copy_note(sqlite3_stmt *row, int column,
                      char note[FST_LABEL_SIZE]) {
  *note = '\0';
  fst_text_append(note, FST_LABEL_SIZE, "%s",
                  text_of(row, column) ? text_of(row, column) : "");
  fst_text_clean(note);
}

static void recall_one(sqlite3_stmt *row, void *known) {
  fst_known_incident *item = fst_known_add(known, sqlite3_column_int64(row, 0));
  if (!item)
    return;
  item->from = time_of(row, 1);
  item->to = time_of(row, 2);
  copy_note(row, 3, item->label);
  copy_note(row, 4, item->false_reason);
  yajl_val tree = tree_of(row, 5);
  item->signatures[0] = fst_signature_read(fst_json_get(tree, "first"));
  item->signatures[1] = fst_signature_read(tree);
  yajl_tree_free(tree);
}

int fst_journal_recall(fst_journal *journal, const char *fleet,
                       fst_known *known, int64_t *last_id, fst_error *error) {
  int64_t last;
  int status =
      number_of(journal, "SELECT max(seq) FROM sqlite_sequence", &last, error);
  *last_id = FST_MAX(*last_id, FST_MIN(last, FST_LAST_INCIDENT));
  if (status >= 0)
    status =
        each_row(journal,
                 prepare(journal,
                         "SELECT id, began, ifnull(ended, updated), label, "
                         "false_reason, signatures FROM incident WHERE id IN "
                         "(SELECT id FROM incident WHERE fleet = ?1"
                         " ORDER BY ifnull(label, false_reason) IS NULL, began "
                         "DESC LIMIT ?2)",
                         "si", fleet, (int64_t)FST_MOST_KNOWN),
                 recall_one, known, error);
  return FST_MIN(status, 0);
}

typedef struct {
  fst_json *json;
  sqlite3_stmt *other; /* finds a similar incident */
  bool in_list;
} reading;

#define COLUMNS "id, fleet, began, ended, label, false_reason, similar"

/* Others may have edited the file, and JSON must be UTF-8. */
static void write_note(fst_json *json, const char *key, sqlite3_stmt *row,
                       int column) {
  char note[FST_LABEL_SIZE];
  copy_note(row, column, note);
  fst_json_string(json, key, *note ? note : NULL);
}

static void write_head(sqlite3_stmt *row, fst_json *json) {
  fst_json_number(json, "id", sqlite3_column_int64(row, 0));
  write_note(json, "fleet", row, 1);
  fst_json_time(json, "from", time_of(row, 2));
  fst_json_time(json, "to", time_of(row, 3));
  write_note(json, "label", row, 4);
  write_note(json, "false", row, 5);
}

/* Their labels are today's, and those that were removed are left out. */
static void write_similar(const reading *to, yajl_val matches) {
  fst_json_array(to->json, "similar");
  for (size_t i = 0; i < fst_json_length(matches); i++) {
    yajl_val match = fst_json_at(matches, i);
    sqlite3_bind_double(to->other, 1, fst_json_get_number(match, "id"));
    if (sqlite3_step(to->other) == SQLITE_ROW) {
      fst_json_object(to->json, NULL);
      write_head(to->other, to->json);
      fst_json_number(to->json, "similarity",
                      fst_json_get_number(match, "similarity"));
      fst_json_end_object(to->json);
    }
    sqlite3_reset(to->other);
  }
  fst_json_end_array(to->json);
}

static void write_incident(sqlite3_stmt *row, void *context) {
  const reading *to = context;
  if (to->in_list)
    fst_json_object(to->json, NULL);
  write_head(row, to->json);
  yajl_val rest = tree_of(row, 7);
  for (size_t i = 0; YAJL_IS_OBJECT(rest) && i < rest->u.object.len; i++)
    fst_json_copy(to->json, rest->u.object.keys[i], rest->u.object.values[i]);
  yajl_tree_free(rest);
  yajl_val similar = tree_of(row, 6);
  write_similar(to, fst_json_get(similar, "similar"));
  yajl_tree_free(similar);
  if (to->in_list)
    fst_json_end_object(to->json);
}

static sqlite3_stmt *prepare_other(fst_journal *journal) {
  return prepare(journal, "SELECT " COLUMNS " FROM incident WHERE id = ?1", "");
}

int fst_journal_list(fst_journal *journal, const fst_journal_query *query,
                     fst_json *json, fst_error *error) {
  reading to = {json, prepare_other(journal), true};
  fst_json_array(json, "incidents");
  int status = each_row(
      journal,
      prepare(journal,
              "SELECT " COLUMNS ", iif(?8, detail, summary) FROM incident "
              "WHERE (?1 IS NULL OR fleet = ?1)"
              " AND (?2 IS NULL OR summary ->> 'slo' = ?2 OR ?2 IN (SELECT "
              "value ->> 'name' FROM json_each(summary, '$.slos')))"
              " AND (?3 IS NULL OR summary ->> 'host' = ?3 OR ?3 IN (SELECT "
              "value ->> 'host' FROM json_each(summary, '$.causes'))"
              "  OR ?3 IN (SELECT value ->> 'host' FROM json_each(summary, "
              "'$.slos'))"
              "  OR EXISTS (SELECT 1 FROM json_each(detail, '$.timeline') WHERE"
              " substr(value ->> 'text', 1, length(?3) + 1) IN (?3 || ' ', ?3 "
              "|| ':')"
              " AND value ->> 'kind' = 'finding'))"
              " AND (?4 IS NULL OR instr(lower(printf('%s\n%s', label, "
              "false_reason)), lower(?4))"
              "  OR EXISTS (SELECT 1 FROM json_tree(detail) WHERE key IN "
              "('text', 'metric') AND instr(lower(atom), lower(?4))))"
              " AND (?5 IS NULL OR ended IS NULL OR ended >= ?5) AND (?6 IS "
              "NULL OR began <= ?6)"
              " ORDER BY began DESC, id DESC LIMIT ?7",
              "ssssttii", query->fleet, query->slo, query->host, query->words,
              query->from, query->to,
              query->most ? (int64_t)query->most : (int64_t)-1,
              (int64_t)query->whole),
      write_incident, &to, error);
  fst_json_end_array(json);
  sqlite3_finalize(to.other);
  return FST_MIN(status, 0);
}

int fst_journal_get(fst_journal *journal, int64_t id, fst_json *json,
                    fst_error *error) {
  reading to = {json, prepare_other(journal), false};
  int rows = each_row(
      journal,
      prepare(journal, "SELECT " COLUMNS ", detail FROM incident WHERE id = ?1",
              "i", id),
      write_incident, &to, error);
  sqlite3_finalize(to.other);
  return rows ? FST_MIN(rows, 0)
              : fst_fail(error, -ENOENT, "there is no incident %lld",
                         (long long)id);
}
