#include "core/slo/model.h"

#include "core/base/array.h"
#include "core/learn/ensemble/screen.h"

#include <math.h>
#include <stdlib.h>

enum { FEW_INPUTS = 12, BOOST_INPUTS = 96 };

static const fst_classifier *const kinds[] = {
    [FST_CLASSIFIER_AUTO] = &fst_auto, [FST_CLASSIFIER_NB] = &fst_naive_bayes,
    [FST_CLASSIFIER_TAN] = &fst_tan,   [FST_CLASSIFIER_AODE] = &fst_aode,
    [FST_CLASSIFIER_FBN] = &fst_fbn,   [FST_CLASSIFIER_C45] = &fst_c45,
    [FST_CLASSIFIER_SVM] = &fst_svm,   [FST_CLASSIFIER_BOOST] = &fst_boost};

struct fst_model {
  size_t choice;
  void *learned;
  size_t width;
  size_t picked; /* 0 for `auto`, which reads whole rows */
  uint32_t columns[BOOST_INPUTS];
};

void fst_model_free(fst_model *model) {
  if (model)
    kinds[model->choice]->free(model->learned);
  free(model);
}

static void pick(const fst_model *model, const float *row, size_t width,
                 float *picked) {
  for (size_t i = 0; i < model->picked; i++)
    picked[i] = model->columns[i] < width ? row[model->columns[i]] : NAN;
}

static int train_on_picked(fst_model *model, const fst_dataset *data,
                           const fst_training *training) {
  bool boost = model->choice == FST_CLASSIFIER_BOOST;
  int count = fst_screen_distinct(data, boost ? BOOST_INPUTS : FEW_INPUTS,
                                  boost ? 1 : 0.9, model->columns);
  if (count < 0)
    return count;
  /* If nothing varies, any one column does. */
  model->picked = FST_MAX(count, 1);
  float *values = FST_ARRAY(float, data->rows * model->picked);
  if (!values)
    return -ENOMEM;
  for (size_t row = 0; row < data->rows; row++)
    pick(model, data->values + row * data->columns, data->columns,
         values + row * model->picked);
  fst_dataset narrow = *data;
  narrow.columns = model->picked;
  narrow.values = values;
  int status = kinds[model->choice]->train(&narrow, training, &model->learned);
  free(values);
  return status;
}

int fst_model_train(fst_classifier_choice choice, const fst_dataset *data,
                    const fst_hints *hints, const fst_training *training,
                    fst_model **model) {
  fst_model *fresh = FST_ARRAY(fst_model, 1);
  if (!fresh)
    return -ENOMEM;
  fresh->choice = choice;
  fresh->width = data->columns;
  int status =
      choice == FST_CLASSIFIER_AUTO
          ? fst_auto_model_train(data, hints, training, &fresh->learned)
          : train_on_picked(fresh, data, training);
  if (status)
    fst_model_free(fresh);
  else
    *model = fresh;
  return status;
}

fst_classifier_choice fst_model_choice(const fst_model *model) {
  return model->choice;
}

const char *fst_classifier_name(fst_classifier_choice choice) {
  return kinds[choice]->name;
}

size_t fst_model_width(const fst_model *model) { return model->width; }

double fst_model_predict(const fst_model *model, const float *row) {
  float picked[BOOST_INPUTS];
  pick(model, row, model->width, picked);
  return kinds[model->choice]->predict(model->learned,
                                       model->picked ? picked : row);
}

fst_votes fst_model_vote(const fst_model *model, const float *row) {
  return fst_auto_model_vote(model->learned, row);
}

void fst_model_update(fst_model *model, const float *row, size_t width,
                      bool label) {
  if (!kinds[model->choice]->update)
    return;
  float picked[BOOST_INPUTS];
  pick(model, row, width, picked);
  kinds[model->choice]->update(model->learned, picked, label);
}

void fst_model_mark_inputs(const fst_model *model, bool *used) {
  if (model->choice == FST_CLASSIFIER_AUTO)
    fst_auto_model_mark_inputs(model->learned, used);
  for (size_t i = 0; i < model->picked; i++)
    if (model->columns[i] < model->width)
      used[model->columns[i]] = true;
}

void fst_model_codec(fst_model **model, size_t most_width, fst_codec *codec) {
  if (codec->loading)
    *model = FST_ARRAY(fst_model, 1);
  fst_model *it = *model;
  if (!fst_codec_allocated(codec, it))
    return;
  fst_codec_size(codec, &it->choice, FST_COUNT(kinds) - 1);
  fst_codec_size(codec, &it->width, most_width);
  fst_codec_size(codec, &it->picked, BOOST_INPUTS);
  FST_CODEC_ARRAY(codec, it->columns, it->picked);
  if (fst_codec_require(codec,
                        !it->picked == (it->choice == FST_CLASSIFIER_AUTO)))
    kinds[it->choice]->codec(codec, &it->learned,
                             it->picked ? it->picked : it->width);
}
