/* A bounded sample of past examples. It favours the recent ones, the rare class
 * and the surprises, and its weights undo the last two. */
#pragma once

#include "core/base/random.h"
#include "core/slo/example.h"

enum { FST_MOST_EXAMPLES = 4096 };

/* Seed `random`, set `room`, and set the rest to zero. */
typedef struct {
  fst_random random;
  size_t room;         /* for examples: FST_MOST_EXAMPLES or fewer */
  fst_example **items; /* oldest first */
  size_t count, capacity;
  size_t inputs;     /* of all the examples together */
  float best, worst; /* of the outcomes that are not excused */
  /* For the owner to raise: the sum of each step's mean squared error. */
  double wear;
  /* A new example's chance to be kept, for each unit of its weight: by its
   * class, and for each unit of its error. All 0 while there is room. */
  double class_appeal[2], error_appeal;
} fst_training_set;

void fst_training_set_release(fst_training_set *set);

/* Keeps a copy, or by chance does not. `limit` divides the classes. */
int fst_training_set_offer(fst_training_set *set, const fst_example *example,
                           float limit);

void fst_training_set_forget_before(fst_training_set *set, fst_time time);

/* Marks the examples from [from, to) as excused, or as not: those of one
 * subject, or all if `subject` is NULL. Returns how many changed. */
size_t fst_training_set_excuse(fst_training_set *set, const uint32_t *subject,
                               fst_time from, fst_time to, bool excused);

/* How much an example counts in a training, from 0 to 1. It fades with
 * time, and with the errors made since: fast after a change of regime. */
double fst_training_set_freshness(const fst_training_set *set,
                                  const fst_example *example);

void fst_training_set_codec(fst_training_set *set, fst_codec *codec);
