#include "core/causes/causes.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

fst_causes *fst_causes_new(const fst_fleet_config *fleet,
                           const fst_slo_config *slo) {
  fst_causes *causes = FST_ARRAY(fst_causes, 1);
  if (causes && (causes->baseline = fst_baseline_new(fleet))) {
    causes->slo = slo;
    return causes;
  }
  free(causes);
  return NULL;
}

void fst_causes_free(fst_causes *causes) {
  if (causes)
    fst_baseline_free(causes->baseline);
  free(causes);
}

int fst_causes_step(fst_causes *causes, const fst_frame *frame,
                    bool compliant) {
  if (!compliant &&
      fst_baseline_mark_trouble(causes->baseline, frame, NULL) < 0)
    return -ENOMEM;
  return fst_baseline_step(causes->baseline, frame);
}

int fst_causes_step_hosts(fst_causes *causes, const fst_frame *frame,
                          const bool *compliant) {
  for (size_t i = 0; i < frame->host_count; i++)
    if (!compliant[i] && fst_baseline_mark_trouble(causes->baseline, frame,
                                                   frame->hosts[i].name) < 0)
      return -ENOMEM;
  return fst_baseline_step(causes->baseline, frame);
}

void fst_causes_codec(fst_causes *causes, fst_codec *codec) {
  fst_baseline_codec(causes->baseline, codec);
}

typedef struct {
  const fst_causes *causes;
  const fst_frame *frame;
} last_step;

static size_t fetch(const void *context, size_t host, fst_evidence *evidence) {
  const last_step *last = context;
  const fst_slo_config *slo = last->causes->slo;
  size_t count = fst_baseline_evidence(last->causes->baseline, last->frame,
                                       host, evidence);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    const char *metric = last->frame->metrics[evidence[i].metric].name;
    if (!fst_slo_config_judges(slo, metric) &&
        !fst_patterns_match(&slo->exclude, metric))
      evidence[kept++] = evidence[i];
  }
  return kept;
}

static void report(const fst_ranking *ranking, const fst_frame *frame,
                   fst_diagnosis *diagnosis) {
  diagnosis->cause_count = ranking->cause_count;
  for (size_t i = 0; i < ranking->cause_count; i++) {
    const fst_ranked *finding = &ranking->causes[i];
    const fst_host *host = &frame->hosts[finding->host];
    const fst_cell *cell = fst_host_cell(host, finding->metric);
    diagnosis->causes[i] =
        fst_cause_of(finding, host->name, frame->metrics[finding->metric].name,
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
  *diagnosis = (fst_diagnosis){0};
  int first = host ? fst_frame_find_host(frame, host) : 0;
  if (first < 0)
    return 0;
  last_step last = {causes, frame};
  fst_evidence_source source = {.fetch = fetch,
                                .context = &last,
                                .host_count = frame->host_count,
                                .metric_count = frame->metric_count};
  fst_ranked series[FST_MOST_CAUSES];
  fst_ranked hosts[FST_MOST_CAUSES];
  fst_ranking ranking = {.capacity = FST_MOST_CAUSES,
                         .only_notable = true,
                         .causes = series,
                         .hosts = hosts};
  int status = fst_rank(&source, first, host ? 1 : frame->host_count, &ranking);
  report(&ranking, frame, diagnosis);
  return status;
}

static void code_words(fst_codec *codec, char *buffer, size_t size) {
  fst_codec_text(codec, buffer, size);
  fst_text_clean(buffer);
}

void fst_diagnosis_codec(fst_diagnosis *diagnosis, fst_codec *codec) {
  fst_codec_size(codec, &diagnosis->cause_count, FST_MOST_CAUSES);
  for (size_t i = 0; i < diagnosis->cause_count; i++) {
    fst_cause *cause = &diagnosis->causes[i];
    code_words(codec, cause->host, sizeof cause->host);
    code_words(codec, cause->metric, sizeof cause->metric);
    code_words(codec, cause->instance, sizeof cause->instance);
    FST_CODEC(codec, cause->score);
    FST_CODEC(codec, cause->usual);
    FST_CODEC(codec, cause->now);
    fst_codec_bool(codec, &cause->host_silent);
    fst_codec_size(codec, &cause->alike, INT32_MAX);
  }
  fst_codec_size(codec, &diagnosis->host_count, FST_MOST_CAUSES);
  for (size_t i = 0; i < diagnosis->host_count; i++) {
    fst_suspect *suspect = &diagnosis->hosts[i];
    code_words(codec, suspect->host, sizeof suspect->host);
    FST_CODEC(codec, suspect->score);
  }
}

void fst_diagnosis_describe(const fst_diagnosis *diagnosis, fst_json *json) {
  fst_json_array(json, "causes");
  for (size_t i = 0; i < diagnosis->cause_count; i++) {
    const fst_cause *cause = &diagnosis->causes[i];
    char words[256] = "";
    fst_cause_append(cause, words, sizeof words);
    fst_json_object(json, NULL);
    fst_json_string(json, "host", cause->host);
    fst_json_string(json, "metric", cause->metric);
    fst_json_string(json, "instance", cause->instance);
    fst_json_rounded(json, "score", cause->score, 4);
    fst_json_rounded(json, "usual", cause->usual, 6);
    fst_json_rounded(json, "now", cause->now, 6);
    fst_json_string(json, "text", words);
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
