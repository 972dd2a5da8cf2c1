#include "plugins/gmond/events.h"

#include "core/alert/wording.h"
#include "core/base/array.h"
#include "core/runtime/thread.h"
#include "sources/ganglia/link.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME "http://"
#define PATIENCE ((fst_patience){5 * FST_SECOND, 10 * FST_SECOND})

/* A server that hangs must not hold up every notice in a row. */
#define REST_AFTER_TIMEOUT FST_MINUTE

enum { HTTP_PORT = 80, LONGEST_PATH = 1024, FORM_SIZE = 8192 };

struct event_poster {
  fst_address address;
  const char *path;
  const char *cluster;
  fst_link *link;
  fst_time resting_until;
};

static bool is_path(const char *path) {
  size_t length = 0;
  while (isgraph((unsigned char)path[length]))
    length++;
  return *path == '/' && !path[length] && length <= LONGEST_PATH;
}

int event_poster_new(const char *url, const char *cluster,
                     const fst_cancel *cancel, event_poster **poster,
                     fst_error *error) {
  bool http = strncmp(url, SCHEME, strlen(SCHEME)) == 0;
  const char *host = http ? url + strlen(SCHEME) : "";
  event_poster read = {.path = strchrnul(host, '/'), .cluster = cluster};
  if (!is_path(read.path) ||
      fst_address_parse(host, read.path - host, HTTP_PORT, &read.address,
                        error) < 0)
    return fst_fail(error, -EINVAL,
                    "EventsURL must look like "
                    "\"http://web1/ganglia/api/events.php\"; for https or a "
                    "login, call curl from NotifyCommand");
  event_poster *made = malloc(sizeof *made);
  if (made) {
    *made = read;
    made->link = fst_link_new(&made->address, PATIENCE, cancel);
  }
  if (!made || !made->link) {
    free(made);
    return fst_fail_memory(error);
  }
  *poster = made;
  return 0;
}

void event_poster_free(event_poster *poster) {
  if (poster)
    fst_link_free(poster->link);
  free(poster);
}

static void add_field(char *form, const char *name, const char *text) {
  fst_text_append(form, FORM_SIZE, "&%s=", name);
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    fst_text_append(form, FORM_SIZE, isalnum(*at) ? "%c" : "%%%02X", *at);
}

/* ganglia-web puts these texts in a regex, a shell's command and a legend. */
static void append_plain(char *buffer, size_t size, const char *text,
                         char stand_in) {
  for (; *text; text++)
    fst_text_append(buffer, size, "%c",
                    isalnum((unsigned char)*text) || strchr("-_", *text)
                        ? *text
                        : stand_in);
}

static void fill_form(const event_poster *poster, const fst_notice *notice,
                      char *form) {
  /* Each summary gets a colour and a line in the legend, so they are few. */
  char summary[160] = "";
  append_plain(summary, sizeof summary,
               notice->slo ? notice->slo : notice->fleet, ' ');
  fst_text_append(summary, sizeof summary, " %s%s",
                  notice->slo ? "" : "states ",
                  fst_condition_name(notice->condition));
  /* It is matched against the paths of a graph's files. */
  char graphs[640] = "fleetstate\\.|\\/";
  append_plain(graphs, sizeof graphs - 2,
               notice->host ? notice->host : poster->cluster, '.');
  fst_text_append(graphs, sizeof graphs, "\\/");
  add_field(form, "start_time",
            fst_epoch_text(fst_time_floor(notice->time, FST_SECOND)).text);
  add_field(form, "summary", summary);
  add_field(form, "description", notice->message);
  add_field(form, "host_regex", graphs);
}

static int judge_answer(char *answer, fst_error *error) {
  char *body = strstr(answer, "\r\n\r\n");
  if (body && strstr(body, "\"status\":\"ok\""))
    return 0;
  answer[strcspn(answer, "\r\n")] = '\0';
  fst_error_set(error, "the answer was: %.60s %.200s", answer,
                body ? body + strlen("\r\n\r\n") : "");
  fst_text_clean(error->message);
  return -EPROTO;
}

static int exchange(fst_link *link, const char *request, fst_error *error) {
  ssize_t status = fst_link_open(link, error);
  if (status < 0 || (status = fst_link_write(link, request, error)) < 0)
    return status;
  char answer[16384];
  size_t length = 0;
  while (length < sizeof answer - 1 &&
         (status = fst_link_read(link, answer + length,
                                 sizeof answer - 1 - length, error)) > 0)
    length += status;
  answer[length] = '\0';
  return status < 0 ? status : judge_answer(answer, error);
}

int event_poster_post(event_poster *poster, const fst_notice *notice,
                      fst_error *error) {
  char form[FORM_SIZE] = "action=add";
  fill_form(poster, notice, form);
  char request[FORM_SIZE + 2 * LONGEST_PATH] = "";
  fst_text_append(request, sizeof request,
                  "POST %s HTTP/1.0\r\nHost: %s\r\n"
                  "Content-Type: application/x-www-form-urlencoded\r\n"
                  "Content-Length: %zu\r\n\r\n%s",
                  poster->path, poster->address.text, strlen(form), form);
  int status = fst_steady_time() < poster->resting_until
                   ? fst_fail(error, -EAGAIN, "it was silent a moment ago")
                   : exchange(poster->link, request, error);
  fst_link_close(poster->link);
  if (status == -ETIMEDOUT)
    poster->resting_until = fst_steady_time() + REST_AFTER_TIMEOUT;
  /* Not the URL, which may hold a token. */
  if (status < 0)
    fst_error_prefix(error, "ganglia-web at %s took no event",
                     poster->address.text);
  return status;
}
