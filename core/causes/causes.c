#include "core/causes/causes.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

/* A message names a second cause only if it has this share of the first's
 * score. */
#define RIVAL_SHARE 0.5

static void report(const fst_ranking *ranking, const fst_frame *frame,
                   fst_diagnosis *diagnosis) {
  diagnosis->cause_count = ranking->cause_count;
  for (size_t i = 0; i < ranking->cause_count; i++) {
    const fst_ranked *ranked = &ranking->causes[i];
    const fst_host *host = &frame->hosts[ranked->host];
    const fst_cell *cell = fst_host_cell(host, ranked->metric);
    diagnosis->causes[i] =
        fst_cause_of(ranked, host->name, frame->metrics[ranked->metric].name,
                     cell ? fst_frame_instance(frame, cell) : "");
  }
  diagnosis->host_count = ranking->host_count;
  for (size_t i = 0; i < ranking->host_count; i++) {
    fst_suspect *suspect = &diagnosis->hosts[i];
    suspect->score = ranking->hosts[i].verdict.score;
    fst_text_append(suspect->host, sizeof suspect->host, "%s",
                    frame->hosts[ranking->hosts[i].host].name);
  }
}

int fst_causes_diagnose(const fst_causes *causes, const fst_frame *frame,
                        const char *host, fst_diagnosis *diagnosis) {
  fst_ranked series[FST_MOST_CAUSES];
  fst_ranked hosts[FST_MOST_CAUSES];
  fst_ranking ranking = {.capacity = FST_MOST_CAUSES,
                         .brief = true,
                         .causes = series,
                         .hosts = hosts};
  int index = host ? fst_frame_find_host(frame, host) : -1;
  int status = host && index < 0 ? 0 : fst_rank(causes, frame, index, &ranking);
  *diagnosis = (fst_diagnosis){0};
  report(&ranking, frame, diagnosis);
  diagnosis->signature = ranking.signature;
  return status;
}

void fst_diagnosis_append(const fst_diagnosis *diagnosis, char *buffer,
                          size_t size) {
  for (size_t i = 0, named = 0; i < diagnosis->cause_count && named < 2; i++) {
    if (diagnosis->causes[i].echo ||
        diagnosis->causes[i].score < RIVAL_SHARE * diagnosis->causes[0].score)
      continue;
    char words[FST_CAUSE_TEXT_SIZE] = "";
    fst_cause_append(&diagnosis->causes[i], words, sizeof words);
    if (strlen(buffer) + strlen(words) + 2 >= size)
      return;
    fst_text_append(buffer, size, "%s%s", named++ ? ", " : "; ", words);
  }
}

void fst_diagnosis_codec(fst_diagnosis *diagnosis, fst_codec *codec) {
  fst_codec_size(codec, &diagnosis->cause_count, FST_MOST_CAUSES);
  for (size_t i = 0; i < diagnosis->cause_count; i++) {
    fst_cause *cause = &diagnosis->causes[i];
    fst_codec_words(codec, cause->host, sizeof cause->host);
    fst_codec_words(codec, cause->metric, sizeof cause->metric);
    fst_codec_words(codec, cause->instance, sizeof cause->instance);
    FST_CODEC(codec, cause->score);
    FST_CODEC(codec, cause->usual);
    FST_CODEC(codec, cause->now);
    fst_codec_bool(codec, &cause->host_silent);
    fst_codec_size(codec, &cause->alike, INT32_MAX);
    if (codec->version >= 2) {
      fst_codec_bool(codec, &cause->echo);
      fst_codec_size(codec, &cause->echo_of, i);
    }
  }
  fst_codec_size(codec, &diagnosis->host_count, FST_MOST_CAUSES);
  for (size_t i = 0; i < diagnosis->host_count; i++) {
    fst_suspect *suspect = &diagnosis->hosts[i];
    fst_codec_words(codec, suspect->host, sizeof suspect->host);
    FST_CODEC(codec, suspect->score);
  }
}

void fst_diagnosis_describe(const fst_diagnosis *diagnosis, fst_json *json) {
  fst_json_array(json, "causes");
  for (size_t i = 0; i < diagnosis->cause_count; i++) {
    const fst_cause *cause = &diagnosis->causes[i];
    fst_json_object(json, NULL);
    fst_cause_describe(cause, json);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_array(json, "hosts");
  for (size_t i = 0; i < diagnosis->host_count; i++) {
    fst_json_object(json, NULL);
    fst_json_string(json, "host", diagnosis->hosts[i].host);
    fst_json_rounded(json, "score", diagnosis->hosts[i].score, 4);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}
