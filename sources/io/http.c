#include "sources/io/http.h"

#include "core/base/array.h"
#include "core/base/file.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

/* Prometheus runs 20 queries at once by default, for all its users. */
enum { CONNECTIONS = 4 };

enum { SLICE_MS = 50, CONNECT_MS = 5000, LONGEST_SECRET = 65536 };

struct fst_http {
  fst_http_options options;
  CURLM *multi;
  CURLU *url;
  struct curl_slist *headers;
  char *name, *path;
  char *url_password;
  char *secret; /* from the file of the token, or else of the password */
};

typedef struct {
  CURL *easy;
  CURLU *url;
  fst_http_request *request;
  int status; /* of `take` */
  fst_error *error;
  char reason[CURL_ERROR_SIZE];
} transfer;

static bool add_header(fst_http *http, const char *line) {
  struct curl_slist *longer = curl_slist_append(http->headers, line);
  if (longer)
    http->headers = longer;
  return longer;
}

static bool add_headers(fst_http *http) {
  const fst_http_options *options = &http->options;
  bool added = add_header(http, "Expect:");
  for (size_t i = 0; options->headers && i < options->headers->count; i++)
    added &= add_header(http, options->headers->items[i].words[0]);
  char type[128] = "";
  if (options->content_type)
    fst_text_append(type, sizeof type, "Content-Type: %s",
                    options->content_type);
  return added && (!*type || add_header(http, type));
}

static bool parse_url(fst_http *http) {
  if (curl_url_set(http->url, CURLUPART_URL, http->options.url, 0) ||
      curl_url_get(http->url, CURLUPART_PATH, &http->path, 0))
    return false;
  curl_url_get(http->url, CURLUPART_PASSWORD, &http->url_password,
               CURLU_URLDECODE);
  CURLU *bare = curl_url_dup(http->url);
  static const CURLUPart hidden[] = {CURLUPART_USER, CURLUPART_PASSWORD,
                                     CURLUPART_QUERY, CURLUPART_FRAGMENT};
  for (size_t i = 0; i < FST_COUNT(hidden); i++)
    curl_url_set(bare, hidden[i], NULL, 0);
  curl_url_get(bare, CURLUPART_URL, &http->name, 0);
  curl_url_cleanup(bare);
  if (!http->name || strncmp(http->name, "http", strlen("http")) != 0)
    return false;
  char *last = strchr(http->name, '\0') - 1;
  if (*last == '/')
    *last = '\0';
  /* A password with a bare '/' would show as a host and a path. */
  return !strchr(http->name, '@');
}

int fst_http_new(const fst_http_options *options, fst_http **http,
                 fst_error *error) {
  fst_http *made = calloc(1, sizeof *made);
  if (!made || curl_global_init(CURL_GLOBAL_DEFAULT)) {
    free(made);
    return fst_fail_memory(error);
  }
  *made = (fst_http){*options, curl_multi_init(), .url = curl_url()};
  int status = 0;
  if (!made->multi || !made->url || !add_headers(made))
    status = fst_fail_memory(error);
  else if (!parse_url(made))
    status = fst_fail(error, -EINVAL,
                      "the address is not like http://HOST:PORT/PATH");
  if (status < 0)
    fst_http_free(made);
  else
    *http = made;
  return status;
}

void fst_http_free(fst_http *http) {
  if (!http)
    return;
  curl_multi_cleanup(http->multi);
  curl_url_cleanup(http->url);
  curl_slist_free_all(http->headers);
  curl_free(http->name);
  curl_free(http->path);
  curl_free(http->url_password);
  free(http->secret);
  free(http);
  curl_global_cleanup();
}

const char *fst_http_name(const fst_http *http) { return http->name; }

char *fst_http_escape(const char *text) {
  char *escaped = curl_easy_escape(NULL, text, 0);
  char *copy = escaped ? strdup(escaped) : NULL;
  curl_free(escaped);
  return copy;
}

static int read_secret(fst_http *http, fst_error *error) {
  const fst_http_options *options = &http->options;
  const char *path =
      options->token_file ? options->token_file : options->password_file;
  free(http->secret);
  http->secret = NULL;
  size_t size;
  if (!path)
    return 0;
  if (fst_file_read(path, LONGEST_SECRET, &http->secret, &size, error) < 0)
    return -EAGAIN;
  http->secret[strcspn(http->secret, "\r\n")] = '\0';
  return *http->secret ? 0 : fst_fail(error, -EAGAIN, "%s is empty", path);
}

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
  transfer *from = context;
  fst_http_request *request = from->request;
  size *= count;
  curl_easy_getinfo(from->easy, CURLINFO_RESPONSE_CODE, &request->code);
  if (request->take && request->code == 200)
    from->status = request->take(request->context, bytes, size, from->error);
  else
    fst_text_append(request->start, sizeof request->start, "%.*s", (int)size,
                    bytes);
  return from->status < 0 ? 0 : size;
}

static bool set_path(const fst_http *http, CURLU *url, const char *tail) {
  size_t length = strlen(http->path), tail_length = strlen(tail);
  length -= http->path[length - 1] == '/';
  if (length >= tail_length &&
      memcmp(http->path + length - tail_length, tail, tail_length) == 0)
    return true;
  char path[FST_PATH_SIZE] = "";
  fst_text_append(path, sizeof path, "%.*s%s", (int)length, http->path, tail);
  return curl_url_set(url, CURLUPART_PATH, path, 0) == CURLUE_OK;
}

static void set_security(const fst_http *http, CURL *easy) {
  const fst_http_options *options = &http->options;
  if (options->token_file) {
    curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, http->secret);
  } else if (options->user) {
    curl_easy_setopt(easy, CURLOPT_USERNAME, options->user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, http->secret);
  }
  /* libcurl would trust the system's folder of certificates as well. */
  if (options->ca_file || options->unverified) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, options->ca_file);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
  }
  curl_easy_setopt(easy, CURLOPT_SSLCERT, options->certificate_file);
  curl_easy_setopt(easy, CURLOPT_SSLKEY, options->key_file);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, (long)!options->unverified);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 2L * !options->unverified);
}

static int begin(fst_http *http, transfer *slot, fst_http_request *request,
                 fst_error *error) {
  *slot = (transfer){curl_easy_init(), curl_url_dup(http->url), request,
                     .error = error};
  CURL *easy = slot->easy;
  if (!easy || !slot->url || !set_path(http, slot->url, request->path))
    return fst_fail_memory(error);
  curl_easy_setopt(easy, CURLOPT_CURLU, slot->url);
  curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, http->headers);
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "fleetstate/" FST_VERSION);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, slot);
  curl_easy_setopt(easy, CURLOPT_PRIVATE, slot);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, slot->reason);
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  /* Or giving up would wait for a name server that hangs. */
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)http->options.timeout);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                   (long)FST_MIN(http->options.timeout, CONNECT_MS));
  if (http->options.http_1_0)
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_0);
  /* Packing costs a nearby server more than sending; TLS hints at a far one. */
  if (strncmp(http->name, "https", strlen("https")) == 0)
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
  set_security(http, easy);
  return curl_multi_add_handle(http->multi, easy) ? fst_fail_memory(error) : 0;
}

static void release(fst_http *http, transfer *slot) {
  if (slot->easy)
    curl_multi_remove_handle(http->multi, slot->easy);
  curl_easy_cleanup(slot->easy);
  curl_url_cleanup(slot->url);
  *slot = (transfer){0};
}

static void mask(char *text, const char *secret) {
  while (secret && *secret && (text = strstr(text, secret)))
    text = (char *)memset(text, '*', strlen(secret)) + strlen(secret);
}

/* A proxy's complaint may quote the request. */
static void mask_secrets(const fst_http *http, char *text) {
  mask(text, http->secret);
  mask(text, http->url_password);
  const fst_lines *headers = http->options.headers;
  for (size_t i = 0; headers && i < headers->count; i++) {
    const char *line = headers->items[i].words[0];
    const char *value = strrchr(line, strchr(line, ' ') ? ' ' : ':');
    mask(text, value ? value + 1 : NULL);
  }
}

static int judge(const fst_http *http, transfer *done, CURLcode result,
                 fst_error *error) {
  fst_http_request *request = done->request;
  if (done->status < 0)
    return done->status;
  if (result)
    return fst_fail(error, -EAGAIN, "%s",
                    *done->reason ? done->reason : curl_easy_strerror(result));
  curl_easy_getinfo(done->easy, CURLINFO_RESPONSE_CODE, &request->code);
  long code = request->code;
  if (code / 100 == 2)
    return 0;
  request->refused = true;
  if (code == 401 || code == 403)
    return fst_fail(error, -EAGAIN,
                    "HTTP %ld: the credentials are missing or refused", code);
  mask_secrets(http, request->start);
  int length = (int)FST_MIN(strcspn(request->start, "\r\n"), 300);
  bool rejected = code == 400 || code == 413 || code == 422;
  return fst_fail(error, rejected ? -EPROTO : -EAGAIN, "HTTP %ld%s%.*s", code,
                  length ? ": " : "", length, request->start);
}

/* Returns how many transfers have ended. */
static int advance(fst_http *http, fst_error *error) {
  int left, ended = 0;
  if (curl_multi_perform(http->multi, &left))
    return fst_fail_memory(error);
  for (CURLMsg *news; (news = curl_multi_info_read(http->multi, &left));) {
    void *done;
    curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &done);
    int status = judge(http, done, news->data.result, error);
    release(http, done);
    if (status < 0)
      return status;
    ended++;
  }
  if (!ended)
    curl_multi_poll(http->multi, NULL, 0, SLICE_MS, NULL);
  return ended;
}

int fst_http_post(fst_http *http, fst_http_request *requests, size_t count,
                  const fst_cancel *cancel, fst_error *error) {
  transfer slots[CONNECTIONS] = {0};
  int status = read_secret(http, error);
  for (size_t begun = 0, ended = 0; status >= 0 && ended < count;) {
    for (size_t i = 0; i < CONNECTIONS && begun < count && status >= 0; i++)
      if (!slots[i].request)
        status = begin(http, &slots[i], &requests[begun++], error);
    if (status >= 0)
      status = fst_cancelled(cancel)
                   ? fst_fail(error, -ECANCELED, "the request was stopped")
                   : advance(http, error);
    ended += FST_MAX(status, 0);
  }
  for (size_t i = 0; i < CONNECTIONS; i++)
    release(http, &slots[i]);
  return FST_MIN(status, 0);
}
