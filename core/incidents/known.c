#include "core/incidents/known.h"

#include "core/base/array.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

fst_known_incident *fst_known_find(const fst_known *known, int64_t id) {
  for (size_t i = known->count; i--;)
    if (known->items[i].id == id)
      return &known->items[i];
  return NULL;
}

static const char *name_of(const fst_known_incident *item) {
  return *item->label ? item->label : item->false_reason;
}

fst_known_incident *fst_known_add(fst_known *known, int64_t id) {
  fst_known_incident *place = fst_known_find(known, id);
  if (place)
    return place;
  if (known->count < FST_MOST_KNOWN) {
    if (FST_RESERVE(known->items, known->capacity, known->count + 1) < 0)
      return NULL;
    place = &known->items[known->count++];
  } else {
    place = known->items;
    for (fst_known_incident *item = place; item < known->items + known->count;
         item++) {
      int order = FST_COMPARE(!*name_of(place), !*name_of(item));
      place = order < 0 || (!order && item->from < place->from) ? item : place;
    }
  }
  *place = (fst_known_incident){.id = id};
  return place;
}

/* A match with a name is worth more to a reader than a closer one without, so
 * the last place is kept for one. */
static void add_match(const fst_known *known, fst_incident *incident,
                      fst_incident_match match) {
  fst_incident_match list[FST_INCIDENT_MATCHES + 1];
  size_t count = incident->similar_count, place = count;
  memcpy(list, incident->similar, count * sizeof *list);
  for (count++; place && (list[place - 1].similarity < match.similarity ||
                          (list[place - 1].similarity == match.similarity &&
                           list[place - 1].id < match.id));
       place--)
    list[place] = list[place - 1];
  list[place] = match;
  if (count > FST_INCIDENT_MATCHES) {
    size_t named = 0;
    while (named < count && !*name_of(fst_known_find(known, list[named].id)))
      named++;
    if (named == --count)
      list[count - 1] = list[count];
  }
  memcpy(incident->similar, list, count * sizeof *list);
  incident->similar_count = count;
}

int fst_known_compare(fst_known *known, fst_incident *incident) {
  fst_known_incident *own = fst_known_add(known, incident->id);
  if (!own)
    return -ENOMEM;
  own->from = incident->from;
  own->to = incident->to;
  own->signatures[0] = incident->first_signature;
  own->signatures[1] = incident->diagnosis.signature;
  incident->similar_count = 0;
  for (const fst_known_incident *other = known->items;
       other < known->items + known->count; other++) {
    if (other == own || other->from > own->from)
      continue;
    double similarity = fmax(
        fst_signature_similarity(&own->signatures[1], &other->signatures[0]),
        fst_signature_similarity(&own->signatures[1], &other->signatures[1]));
    if (similarity >= FST_SAME_FAULT)
      add_match(known, incident, (fst_incident_match){other->id, similarity});
  }
  return 0;
}

void fst_known_word(const fst_known *known, const fst_incident *incident,
                    char *buffer, size_t size) {
  const fst_known_incident *best = NULL;
  for (size_t i = 0; i < incident->similar_count; i++) {
    const fst_known_incident *other =
        fst_known_find(known, incident->similar[i].id);
    if (other && (!best || (!*name_of(best) && *name_of(other))))
      best = other;
  }
  *buffer = '\0';
  if (best)
    fst_text_append(buffer, size, "like incident %" PRId64, best->id);
  if (best && *name_of(best))
    fst_text_append(buffer, size, " (%s)", name_of(best));
  if (!best && known->count > 1 && incident->diagnosis.cause_count)
    fst_text_append(buffer, size, "like none before");
}

void fst_known_expire(fst_known *known, fst_time time) {
  for (size_t i = known->count; i--;)
    if (known->items[i].to && known->items[i].to < time)
      known->items[i] = known->items[--known->count];
}
