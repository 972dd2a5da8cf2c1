/* Writing and reading JSON, over yajl.
 *
 * Each writer takes the member's key, or NULL inside an array and at the top.
 * The first failure sticks, and fst_json_finish reports it. */
#pragma once

#include "core/base/duration.h"
#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <yajl/yajl_tree.h>

typedef struct fst_json fst_json;

fst_json *fst_json_new(bool indented);
void fst_json_free(fst_json *json);

/* The text so far, owned by `json`; NULL if anything failed. */
const char *fst_json_finish(fst_json *json);

void fst_json_object(fst_json *json, const char *key);
void fst_json_end_object(fst_json *json);
void fst_json_array(fst_json *json, const char *key);
void fst_json_end_array(fst_json *json);

/* NULL is written as null. */
void fst_json_string(fst_json *json, const char *key, const char *value);

/* Reads back as the same double; NaN and infinity are written as null. */
void fst_json_number(fst_json *json, const char *key, double value);

/* Rounded to `digits` significant ones, where the rest would be noise. */
void fst_json_rounded(fst_json *json, const char *key, double value,
                      int digits);

/* A moment in seconds; 0 is written as null. */
void fst_json_time(fst_json *json, const char *key, fst_time time);

void fst_json_bool(fst_json *json, const char *key, bool value);

/* Writes a part of a tree that was read. */
void fst_json_copy(fst_json *json, const char *key, yajl_val value);

/* The caller frees `*tree` with yajl_tree_free. */
int fst_json_parse(const char *text, yajl_val *tree, fst_error *error);

/* The readers accept NULL and values of the wrong type, and then give NULL,
 * NaN, "", false or 0. A NULL key reads `value` itself. */
yajl_val fst_json_get(yajl_val value, const char *key);
double fst_json_get_number(yajl_val value, const char *key);
fst_time fst_json_get_time(yajl_val value, const char *key); /* from seconds */
const char *fst_json_get_string(yajl_val value, const char *key);
bool fst_json_get_bool(yajl_val value, const char *key);
size_t fst_json_length(yajl_val array);
yajl_val fst_json_at(yajl_val array, size_t index);
