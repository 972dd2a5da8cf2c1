/* A finished state model: what it reads, its tree, and its state machine.
 *
 * Inside a model, states sit in slots from 1, and slot 0 is "like no known
 * state". The numbers that users see are the states' ids. A model does not
 * change once it is in use, so any thread may read it. */
#pragma once

#include "core/config/config.h"
#include "core/learn/cluster/agreement.h"
#include "core/learn/cluster/embedding.h"
#include "core/learn/tree/c45.h"
#include "core/states/feature_history.h"

#define FST_MOST_STATES 8
#define FST_SLOTS (FST_MOST_STATES + 1)
#define FST_MOST_LEAVES 16
#define FST_MOST_FEATURES 96
#define FST_MOST_SAMPLES 1500
#define FST_MOST_STATE_ID 9999
#define FST_STATE_NAME_SIZE 192

_Static_assert(FST_SLOTS <= FST_CONFUSION_SIZE, "slots are compared as labels");

typedef struct {
  char *metric; /* "" for the fleet itself */
  fst_measure measure;
  double weight; /* in the clustering; 0 if only watched for novelty */
  double jitter; /* its usual noise from step to step; above 0 */
  double usual;  /* its median */
} fst_feature;

typedef enum {
  FST_DROPPED_SCARCE,
  FST_DROPPED_CONSTANT,
  FST_DROPPED_TREND,
  FST_DROPPED_REDUNDANT,
  FST_DROPPED_SURPLUS,
  FST_DROPPED_COUNT
} fst_dropped;

const char *fst_dropped_name(fst_dropped reason);

/* A feature within a state. NaN if the state never had it. */
typedef struct {
  float typical;
  float least, most; /* beyond these, the fleet is not in this state */
} fst_range;

typedef struct {
  uint32_t id;
  char name[FST_STATE_NAME_SIZE];
  fst_range ranges[FST_MOST_FEATURES];
} fst_state;

/* Counts of steps, by slot. */
typedef struct {
  double steps[FST_SLOTS];
  double visits[FST_SLOTS];
  double judged[FST_SLOTS];   /* with an SLO's outcome */
  double violated[FST_SLOTS]; /* of those */
  /* By the state, the state that its step leaned to, and the next state. */
  double moves[FST_SLOTS][FST_SLOTS][FST_SLOTS];
  /* By the states left and entered: the node whose branch was most often the
   * first that differed, or 0. */
  uint8_t triggers[FST_SLOTS][FST_SLOTS];
} fst_machine;

/* How the states were found. */
typedef struct {
  size_t islands; /* dense groups; 1 if density gave no split */
  size_t divided; /* how many of them k-means then divided */
  size_t min_points;
  double radius; /* the least at which an island stood; NaN without a split */
  double noise;  /* the share of steps left out of the tree's training */
} fst_grouping;

/* A step in the three-dimensional view. */
typedef struct {
  fst_time time;
  fst_point point;
  size_t slot;
} fst_view_sample;

typedef struct {
  fst_time step, from, to; /* of the history that it was learned from */
  bool provisional;        /* from a young history */
  fst_feature features[FST_MOST_FEATURES]; /* the tree's columns come first */
  size_t feature_count;
  size_t dropped[FST_DROPPED_COUNT];
  fst_state states[FST_SLOTS];
  size_t state_count;
  fst_tree *tree;  /* its classes are the slots */
  double patience; /* the evidence that a change of state takes */
  double accuracy;
  fst_grouping grouping;
  fst_map_error minimised;
  double map_errors[FST_MAP_ERROR_COUNT];
  fst_machine machine;
  fst_view_sample *samples;
  size_t sample_count;
} fst_state_model;

void fst_state_model_free(fst_state_model *model);

/* What makes a model from outside unusable, or NULL. */
const char *fst_state_model_flaw(const fst_state_model *model);

/* The slot of the state with that id, or 0. */
size_t fst_state_model_slot(const fst_state_model *model, double id);

/* Whether a rule mentions that feature. */
bool fst_state_model_tests(const fst_state_model *model, size_t feature);

/* The user's name for a state if there is one, or else the learned one. */
const char *fst_state_model_name(const fst_state_model *model, size_t slot,
                                 const fst_state_names *names);

/* The model's features in each row of a history, from `first`, as many as
 * `rows->rows`. Features that the history lacks are NaN. */
void fst_state_model_read(const fst_state_model *model,
                          const fst_feature_history *history, size_t first,
                          const fst_matrix *rows);

/* The same for all rows, in a matrix whose values the caller frees. */
int fst_state_model_read_all(const fst_state_model *model,
                             const fst_feature_history *history,
                             fst_matrix *rows);

/* Loading makes `*model`, which the caller frees, also after a failure. */
void fst_state_model_codec(fst_codec *codec, fst_state_model **model);
