#include "core/forecast/peak_model.h"

#include "core/base/array.h"
#include "core/forecast/average.h"

/* How far back the model and a series' record reach, in independent outcomes.
 */
enum { MEMORY = 1000, RECORD_MEMORY = 20 };

#define CENTRE_PENALTY 4.0
#define SIZE_PENALTY 10.0
#define TAIL_PENALTY 0.6

/* Errors beyond this many units pull no harder, as in Huber's loss. */
#define OUTLIER 1.5

/* The tail's correction, in log odds, is about this at most. */
#define MOST_CORRECTION 8.0

/* The terms that are referred to; and the tail's, ahead of its marks. */
enum { LEAD, VALUE, PEAK, SPREAD, SLOW };
enum { MISS, RANGE = 4 };
enum { UNCORRECTED, BIAS, RISE, MARKS, TAIL_TERMS = MARKS + FST_PEAK_MARKS };

/* Until outcomes are known, the peak is expected near the recent ones. */
static const float centre_prior[FST_PEAK_TERMS] = {
    [VALUE] = 0.3F, [PEAK] = 0.5F, [SPREAD] = 0.5F};
static const float size_prior[FST_SIZE_TERMS] = {0.5F, 0.5F, 0.1F, 0.1F};
static const float tail_prior[TAIL_TERMS] = {[UNCORRECTED] = 1};

static void solve(fst_peak_model *model, double keep) {
  fst_ridge_solve(&model->centre, keep, CENTRE_PENALTY);
  fst_ridge_solve(&model->size, keep, SIZE_PENALTY);
  fst_ridge_solve(&model->tail, keep, TAIL_PENALTY);
  fst_errors_settle(&model->errors, keep);
}

void fst_peak_model_start(fst_peak_model *model) {
  *model = (fst_peak_model){
      .centre = {.terms = FST_PEAK_TERMS, .prior = centre_prior},
      .size = {.terms = FST_SIZE_TERMS, .prior = size_prior},
      .tail = {.terms = TAIL_TERMS, .prior = tail_prior}};
  solve(model, 1);
}

static void copy_known(float *to, const float *from, size_t count,
                       float otherwise) {
  for (size_t i = 0; i < count; i++)
    to[i] = isnan(from[i]) ? otherwise : from[i];
}

/* A difference below this is only a float's rounding. */
static float grain_of(const fst_peak *peak) {
  return 1e-6F * fabsf(peak->base) + 1e-15F;
}

void fst_peak_model_predict(const fst_peak_model *model,
                            const fst_peak_facts *facts,
                            const fst_peak_record *record, fst_peak *peak) {
  const fst_usual *usual = facts->usual;
  float base = peak->base = facts->levels[0];
  float miss = record->count > 0 ? record->miss : facts->spread;
  const float terms[] = {[LEAD] = 0,
                         [VALUE] = facts->value - base,
                         [PEAK] = facts->peak - base,
                         [SPREAD] = facts->spread,
                         [SLOW] = facts->levels[2] - base,
                         facts->previous - base,
                         facts->levels[1] - base,
                         facts->levels[3] - base,
                         facts->slow_peak - base,
                         facts->trough - base,
                         facts->daily_peak - base,
                         facts->daily_rise,
                         facts->hourly_peak - base,
                         usual->expected - base,
                         usual->mean_peak - base,
                         FST_MAX(usual->mean_peak - facts->peak, 0),
                         usual->yesterday - base,
                         usual->last_week - usual->mean_peak,
                         record->count > 0 ? record->outcome - base : 0,
                         miss};
  _Static_assert(FST_COUNT(terms) == FST_PEAK_TERMS, "one for each term");
  copy_known(peak->terms, terms, FST_PEAK_TERMS, 0);
  float rise = fst_ridge_predict(&model->centre, peak->terms);
  const float size_terms[] = {[MISS] = miss,
                              facts->spread,
                              fabsf(facts->value - base),
                              fabsf(rise),
                              [RANGE] = facts->peak - facts->trough,
                              facts->slow_peak - facts->levels[2],
                              usual->spread,
                              fabsf(base - facts->levels[3]),
                              fabsf(usual->mean_shift)};
  _Static_assert(FST_COUNT(size_terms) == FST_SIZE_TERMS, "one for each term");
  copy_known(peak->size_terms, size_terms, FST_SIZE_TERMS, 0);
  float size = fst_ridge_predict(&model->size, peak->size_terms);
  /* A series that starts to move is less certain at once. */
  float least = 0.2F * (peak->size_terms[MISS] + peak->terms[SPREAD]) +
                0.05F * peak->size_terms[RANGE] + grain_of(peak);
  peak->size = FST_MAX(size, least);
  peak->terms[LEAD] = facts->lead * peak->size;
  peak->centre = base + rise + model->centre.weights[LEAD] * peak->terms[LEAD];
  const float marks[FST_PEAK_MARKS] = {
      facts->value,       facts->slow_peak, base + facts->daily_rise,
      facts->hourly_peak, usual->mean_peak, usual->yesterday,
      usual->expected,    usual->last_week};
  copy_known(peak->marks, marks, FST_PEAK_MARKS, peak->centre);
}

/* From -3 to 3, and near those ends beyond a few units. */
static float squash(float distance, float unit) {
  return 3 * distance / (fabsf(distance) + unit);
}

static void fill_tail_row(const fst_peak_model *model, const fst_peak *peak,
                          float limit, float *row) {
  float unit = peak->size_terms[MISS] + grain_of(peak);
  row[UNCORRECTED] =
      fst_errors_log_odds(&model->errors, (limit - peak->centre) / peak->size);
  row[BIAS] = 1;
  row[RISE] = squash(-peak->terms[SLOW], unit) * 2 / 3;
  for (size_t i = 0; i < FST_PEAK_MARKS; i++)
    row[MARKS + i] = squash(peak->marks[i] - limit, unit);
}

double fst_peak_log_odds(const fst_peak_model *model, const fst_peak *peak,
                         double limit) {
  float row[TAIL_TERMS];
  fill_tail_row(model, peak, limit, row);
  double correction = fst_ridge_predict(&model->tail, row) - row[UNCORRECTED];
  /* Far beyond every mark, it has seen nothing that could raise the risk. */
  float nearest = -3;
  for (size_t i = MARKS; i < TAIL_TERMS; i++)
    nearest = FST_MAX(nearest, row[i]);
  double most = MOST_CORRECTION * (nearest + 3) * (nearest + 3) / 6;
  return row[UNCORRECTED] +
         FST_MAX(-MOST_CORRECTION, FST_MIN(correction, most));
}

fst_estimate fst_peak_range(const fst_peak_model *model, const fst_peak *peak) {
  const fst_estimate *errors = &model->errors.range;
  return (fst_estimate){peak->centre + errors->expected * peak->size,
                        peak->centre + errors->low * peak->size,
                        peak->centre + errors->high * peak->size};
}

double fst_peak_own_error(const fst_peak_model *model, const fst_peak *peak,
                          double outcome) {
  return (outcome - peak->centre +
          model->centre.weights[LEAD] * peak->terms[LEAD]) /
         peak->size;
}

static bool stood_still(const fst_peak *peak) {
  return peak->size < 2 * grain_of(peak);
}

/* No row may outweigh the others by far, as one would after a jump. */
static double unit_for(const fst_peak *peak) {
  double unit = (peak->size + peak->size_terms[MISS]) / 2;
  for (size_t i = 0; i < FST_PEAK_TERMS; i++)
    unit = FST_MAX(unit, fabsf(peak->terms[i]) / 20);
  return unit;
}

/* One step of Newton's method, taken a row at a time. */
static void learn_tail(fst_peak_model *model, const fst_peak *peak,
                       double outcome, double limit, double weight) {
  float row[TAIL_TERMS];
  fill_tail_row(model, peak, limit, row);
  double log_odds = fst_ridge_predict(&model->tail, row);
  double chance = 1 / (1 + exp(-log_odds));
  double variance = fmax(chance * (1 - chance), 0.02);
  fst_ridge_add(&model->tail, row,
                log_odds + ((outcome > limit) - chance) / variance, 1,
                weight * variance);
}

void fst_peak_model_learn(fst_peak_model *model, const fst_peak *peak,
                          const fst_peak_record *record, double outcome,
                          double limit, double weight) {
  double error = outcome - peak->centre;
  model->outcomes += weight;
  /* A series that stands still, or did until now, tells nothing of how others
   * move. */
  if (!(fabs(error) > grain_of(peak)) || stood_still(peak) ||
      !isfinite(error + peak->size))
    return;
  model->fresh += weight;
  double unit = unit_for(peak);
  double most = OUTLIER * unit;
  fst_ridge_add(&model->centre, peak->terms, outcome - peak->base, unit,
                weight * most / fmax(fabs(error), most));
  fst_ridge_add(&model->size, peak->size_terms, fmin(fabs(error), 2 * most),
                unit, weight);
  fst_errors_add(&model->errors, error / peak->size, weight);
  if (!isnan(limit))
    learn_tail(model, peak, outcome, limit, weight);
  if (!(record->deviation > 0))
    return;
  /* The golden ratio spreads the limits evenly over three deviations. */
  model->phase = fmod(model->phase + 0.618034, 1);
  learn_tail(model, peak, outcome,
             record->outcome + 3 * record->deviation * model->phase, weight);
}

void fst_peak_record_learn(fst_peak_record *record, const fst_peak *peak,
                           double outcome, double weight) {
  weight = fmin(weight, 1);
  record->count = FST_MIN(record->count + weight, RECORD_MEMORY);
  float pull = weight / record->count;
  if (pull < 0.99F)
    record->deviation =
        fst_approach(record->deviation, fabs(outcome - record->outcome), pull);
  record->outcome = fst_approach(record->outcome, outcome, pull);
  double most = stood_still(peak) ? INFINITY : 10 * peak->size;
  record->miss = fst_approach(record->miss,
                              fmin(fabs(outcome - peak->centre), most), pull);
}

void fst_peak_model_fit(fst_peak_model *model) {
  if (model->fresh <= fmin(model->outcomes / 32, 4))
    return;
  /* The first errors, of a model that knew nothing, are soon forgotten. */
  solve(model, exp(-model->fresh / fmin(MEMORY, model->outcomes + 1)));
  model->fresh = 0;
}

void fst_peak_codec(fst_peak *peak, fst_codec *codec) {
  FST_CODEC(codec, peak->centre);
  FST_CODEC(codec, peak->size);
  FST_CODEC(codec, peak->base);
  FST_CODEC_ARRAY(codec, peak->terms, FST_PEAK_TERMS);
  FST_CODEC_ARRAY(codec, peak->size_terms, FST_SIZE_TERMS);
  FST_CODEC_ARRAY(codec, peak->marks, FST_PEAK_MARKS);
}

void fst_peak_record_codec(fst_peak_record *record, fst_codec *codec) {
  FST_CODEC(codec, record->count);
  FST_CODEC(codec, record->outcome);
  FST_CODEC(codec, record->deviation);
  FST_CODEC(codec, record->miss);
}

void fst_peak_model_codec(fst_peak_model *model, fst_codec *codec) {
  fst_ridge_codec(&model->centre, codec);
  fst_ridge_codec(&model->size, codec);
  fst_ridge_codec(&model->tail, codec);
  fst_errors_codec(&model->errors, codec);
  FST_CODEC(codec, model->outcomes);
  FST_CODEC(codec, model->fresh);
  FST_CODEC(codec, model->phase);
}
