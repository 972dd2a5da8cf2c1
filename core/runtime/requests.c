#include "core/runtime/requests.h"

#include "core/base/array.h"
#include "core/codec/json.h"
#include "core/runtime/thread.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A daemon that knows only version 1 would take a silence of one host for one
 * of all. */
enum { VERSION = 2, LARGEST_REQUEST = 4096 };

static const char *const keys[] = {[FST_REQUEST_SILENCE] = "silence_until",
                                   [FST_REQUEST_RELEARN] = "relearn_since",
                                   [FST_REQUEST_RETIRE] = "retired_at",
                                   [FST_REQUEST_LABEL] = "label_from",
                                   [FST_REQUEST_FALSE] = "false_from"};

int fst_request_leave(const char *folder, const fst_request *request,
                      char path[FST_PATH_SIZE], fst_error *error) {
  fst_json *json = fst_json_new(false);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_number(json, "version", request->host || request->slo ? VERSION : 1);
  fst_json_number(json, keys[request->kind], fst_seconds(request->time));
  fst_json_string(json, "fleet", request->fleet);
  fst_json_string(json, "host", request->host);
  fst_json_string(json, "slo", request->slo);
  fst_json_string(json, "text", request->text);
  if (request->incident) {
    fst_json_number(json, "incident", request->incident);
    fst_json_time(json, "until", request->until);
  }
  fst_json_end_object(json);
  const char *text = fst_json_finish(json);
  snprintf(path, FST_PATH_SIZE, "%s/request-%014" PRId64 "-%ld.json", folder,
           fst_wall_time(), (long)getpid());
  int status =
      text ? fst_file_replace(path, text, strlen(text), FST_FILE_DURABLE, error)
           : fst_fail_memory(error);
  fst_json_free(json);
  return status;
}

static const char *given(yajl_val tree, const char *key) {
  const char *text = fst_json_get_string(tree, key);
  return *text ? text : NULL;
}

static int understand(yajl_val tree, fst_request *request, fst_error *error) {
  double version = fst_json_get_number(tree, "version");
  for (size_t kind = 0; kind < FST_COUNT(keys); kind++) {
    double time = fst_json_get_number(tree, keys[kind]) * FST_SECOND;
    if (version >= 1 && version <= VERSION && time >= 0 &&
        time <= FST_TIME_MAX) {
      *request = (fst_request){
          .kind = kind,
          .time = llround(time),
          .fleet = given(tree, "fleet"),
          .host = given(tree, "host"),
          .slo = given(tree, "slo"),
          .text = given(tree, "text"),
          .incident = llround(
              fmin(fmax(fst_json_get_number(tree, "incident"), 0), 1e18)),
          .until = fst_json_get_time(tree, "until")};
      return 0;
    }
  }
  return fst_fail(error, -EINVAL, "it is no request that this version knows");
}

static int is_request(const struct dirent *entry) {
  return fnmatch("request-*.json", entry->d_name, 0) == 0;
}

void fst_requests_take(const char *folder, const fst_logger *logger,
                       void (*obey)(void *context, const fst_request *request),
                       void *context) {
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, is_request, versionsort);
  for (int i = 0; i < count; i++) {
    char path[FST_PATH_SIZE], aside[FST_PATH_SIZE + 8];
    snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
    snprintf(aside, sizeof aside, "%s.aside", path);
    free(entries[i]);
    char *text = NULL;
    yajl_val tree = NULL;
    fst_request request;
    fst_error error;
    int status =
        fst_file_read(path, LARGEST_REQUEST, &text, &(size_t){0}, &error);
    if (status == 0)
      status = fst_json_parse(text, &tree, &error);
    if (status == 0)
      status = understand(tree, &request, &error);
    /* One that cannot be removed would be obeyed again and again. */
    if (status == 0 && unlink(path) == 0)
      obey(context, &request);
    else if (status < 0 && status != -ENOMEM && rename(path, aside) == 0)
      fst_log(logger, FST_LOG_WARNING, "%s is set aside: %s", path,
              error.message);
    yajl_tree_free(tree);
    free(text);
  }
  free((void *)entries);
}
