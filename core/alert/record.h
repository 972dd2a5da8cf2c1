/* Notices that are kept: the journal for `status`, and those not yet sent. */
#pragma once

#include "core/alert/notice.h"

enum { FST_RECORD_NAME_SIZE = 128 };

/* A notice as plain data that owns nothing. */
typedef struct {
  fst_notice notice; /* its pointers are not kept: see fst_record_notice */
  char fleet[FST_RECORD_NAME_SIZE];
  char slo[FST_RECORD_NAME_SIZE];
  char host[FST_RECORD_NAME_SIZE];
  char finding[16];
  char metric[FST_MESSAGE_SIZE];
  char instance[FST_RECORD_NAME_SIZE];
  char similar[FST_RECORD_NAME_SIZE];
  fst_diagnosis diagnosis;
} fst_record;

/* Oldest first. Start it at zero, with `most`. */
typedef struct {
  size_t most;
  fst_record *items;
  size_t count;
  size_t capacity;
} fst_records;

/* The notice again, pointing into the record. */
fst_notice fst_record_notice(const fst_record *record);

/* When the list is full, the oldest makes way. */
int fst_records_add(fst_records *records, const fst_notice *notice);
void fst_records_remove(fst_records *records, size_t index);
void fst_records_release(fst_records *records);

/* Loading adds to the list. */
void fst_records_codec(fst_records *records, fst_codec *codec);

/* Adds the notice to the open array. */
void fst_notice_describe(const fst_notice *notice, fst_json *json);
