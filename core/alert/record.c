#include "core/alert/record.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEEP(buffer, text)                                                     \
  fst_text_append(buffer, sizeof(buffer), "%s", (text) ? (text) : "")

static const char *unless_empty(const char *text) {
  return *text ? text : NULL;
}

fst_notice fst_record_notice(const fst_record *record) {
  fst_notice notice = record->notice;
  notice.fleet = record->fleet;
  notice.slo = unless_empty(record->slo);
  notice.host = unless_empty(record->host);
  notice.finding = unless_empty(record->finding);
  notice.metric = unless_empty(record->metric);
  notice.instance = unless_empty(record->instance);
  notice.similar = unless_empty(record->similar);
  notice.diagnosis = &record->diagnosis;
  return notice;
}

static fst_record *append(fst_records *records) {
  if (records->count == records->most)
    fst_records_remove(records, 0);
  if (FST_RESERVE(records->items, records->capacity, records->count + 1) < 0)
    return NULL;
  return memset(&records->items[records->count++], 0, sizeof(fst_record));
}

int fst_records_add(fst_records *records, const fst_notice *notice) {
  fst_record *record = append(records);
  if (!record)
    return -ENOMEM;
  record->notice = *notice;
  KEEP(record->fleet, notice->fleet);
  KEEP(record->slo, notice->slo);
  KEEP(record->host, notice->host);
  KEEP(record->finding, notice->finding);
  KEEP(record->metric, notice->metric);
  KEEP(record->instance, notice->instance);
  KEEP(record->similar, notice->similar);
  if (notice->diagnosis)
    record->diagnosis = *notice->diagnosis;
  return 0;
}

void fst_records_remove(fst_records *records, size_t index) {
  memmove(records->items + index, records->items + index + 1,
          (--records->count - index) * sizeof(fst_record));
}

void fst_records_release(fst_records *records) {
  free(records->items);
  *records = (fst_records){.most = records->most};
}

static void code_record(fst_record *record, fst_codec *codec) {
  fst_notice *notice = &record->notice;
  size_t kind = notice->kind;
  fst_codec_size(codec, &kind, FST_NOTICE_KIND_COUNT - 1);
  notice->kind = kind;
  fst_codec_time(codec, &notice->time);
  fst_codec_words(codec, record->fleet, sizeof record->fleet);
  fst_codec_words(codec, record->slo, sizeof record->slo);
  fst_codec_words(codec, record->host, sizeof record->host);
  bool of_slo = kind == FST_NOTICE_SLO || kind == FST_NOTICE_NO_METRIC;
  fst_codec_require(codec, of_slo == !!*record->slo);
  fst_condition_codec(&notice->condition, codec);
  fst_codec_bool(codec, &notice->send);
  fst_codec_words(codec, notice->message, sizeof notice->message);
  FST_CODEC(codec, notice->probability);
  FST_CODEC(codec, notice->value);
  FST_CODEC(codec, notice->limit);
  FST_CODEC(codec, notice->state);
  fst_diagnosis_codec(&record->diagnosis, codec);
  if (codec->version < 2) {
    notice->eta = notice->eta_soonest = notice->eta_latest = NAN;
    return;
  }
  fst_codec_words(codec, record->finding, sizeof record->finding);
  fst_codec_words(codec, record->metric, sizeof record->metric);
  fst_codec_words(codec, record->instance, sizeof record->instance);
  fst_codec_words(codec, record->similar, sizeof record->similar);
  fst_codec_require(codec, (kind == FST_NOTICE_FINDING) == !!*record->finding);
  FST_CODEC(codec, notice->eta);
  FST_CODEC(codec, notice->eta_soonest);
  FST_CODEC(codec, notice->eta_latest);
  FST_CODEC(codec, notice->incident);
}

void fst_records_codec(fst_records *records, fst_codec *codec) {
  size_t count = records->count;
  fst_codec_count(codec, &count);
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_record *record = codec->loading ? append(records) : &records->items[i];
    if (fst_codec_allocated(codec, record))
      code_record(record, codec);
  }
}

void fst_notice_describe(const fst_notice *notice, fst_json *json) {
  fst_json_object(json, NULL);
  fst_json_string(json, "kind", fst_notice_kind_name(notice->kind));
  fst_json_number(json, "time", fst_seconds(notice->time));
  fst_json_string(json, "slo", notice->slo);
  fst_json_string(json, "host", notice->host);
  fst_json_string(json, "condition", fst_condition_name(notice->condition));
  fst_json_bool(json, "sent", notice->send);
  fst_json_string(json, "message", notice->message);
  fst_json_string(json, "finding", notice->finding);
  fst_json_string(json, "metric", notice->metric);
  fst_json_string(json, "instance", notice->instance);
  fst_json_rounded(json, "eta", notice->eta, 4);
  fst_json_number(json, "incident",
                  notice->incident ? (double)notice->incident : NAN);
  fst_json_string(json, "similar", notice->similar);
  fst_diagnosis_describe(
      notice->diagnosis ? notice->diagnosis : &(fst_diagnosis){0}, json);
  fst_json_end_object(json);
}
