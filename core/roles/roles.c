#include "core/roles/roles.h"

#include "core/base/array.h"
#include "core/frame/host_table.h"
#include "core/roles/familiar.h"
#include "core/roles/grouping.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLE_EVERY (5 * FST_MINUTE)
#define GROUP_EVERY FST_HOUR

enum { LEVEL_HOURS = 24, MOST_DESCRIBED = 100, EXAMPLES = 3 };

typedef struct {
  uint64_t application; /* its bit, or 0 */
  int level;            /* its place in a profile, or -1 */
} metric_use;

struct fst_roles {
  const fst_fleet_config *config;
  fst_host_table profiles;
  fst_profile_keys keys;
  fst_time sampled, grouped;
  bool newcomers; /* since the hosts were grouped */

  uint64_t frame_layout; /* that the list was made for, or 0 */
  fst_role_list list;
  fst_role *items;
  uint32_t *of_host, *hosts;
};

static bool find_given_role(const fst_lines *lines, const char *host,
                            char role[FST_ROLE_SIZE]) {
  for (size_t i = 0; i < lines->count; i++) {
    const fst_line *line = &lines->items[i];
    *role = '\0';
    if (line->count == 1)
      fst_pattern_capture(line->patterns.items, host, role, FST_ROLE_SIZE);
    else if (fst_patterns_match(&line->patterns, host))
      fst_text_append(role, FST_ROLE_SIZE, "%s", line->words[0]);
    if (*role)
      return true;
  }
  return false;
}

static void start_profile(void *item, const char *name, void *context) {
  fst_roles *roles = context;
  fst_profile *profile = item;
  profile->host = name;
  profile->given = find_given_role(&roles->config->roles, name, profile->role);
  if (!profile->given)
    fst_name_stem(name, profile->role);
  if (!*profile->role)
    strcpy(profile->role, "other");
  for (size_t i = 0; i < FST_PROFILE_LEVELS; i++)
    profile->levels[i] = NAN;
  roles->newcomers = true;
}

fst_roles *fst_roles_new(const fst_fleet_config *config) {
  fst_roles *roles = malloc(sizeof *roles);
  if (!roles)
    return NULL;
  *roles = (fst_roles){.config = config,
                       .profiles = {.size = sizeof(fst_profile),
                                    .init = start_profile,
                                    .context = roles},
                       .keys = {fst_names_new(), fst_names_new()}};
  if (roles->keys.applications && roles->keys.levels)
    return roles;
  fst_roles_free(roles);
  return NULL;
}

static void release_list(fst_roles *roles) {
  free(roles->items);
  free(roles->of_host);
  free(roles->hosts);
  roles->items = NULL;
  roles->of_host = roles->hosts = NULL;
  roles->list = (fst_role_list){.layout = roles->list.layout + 1};
  roles->frame_layout = 0;
}

void fst_roles_free(fst_roles *roles) {
  if (!roles)
    return;
  release_list(roles);
  fst_host_table_release(&roles->profiles);
  fst_names_free(roles->keys.applications);
  fst_names_free(roles->keys.levels);
  free(roles);
}

/* UINT_MAX if it will not do. */
static unsigned rank_as_level(const fst_metric *metric,
                              const fst_frame *frame) {
  if (2 * metric->hosts <= frame->reporting)
    return UINT_MAX;
  fst_familiar familiar = fst_familiar_find(metric->name);
  return familiar.nature <= FST_NATURE_USE ? familiar.rank : UINT_MAX;
}

/* Fills the free places of the profiles with the best known metrics that most
 * hosts have. A place is kept for as long as its metric exists. */
static int choose_levels(fst_roles *roles, const fst_frame *frame) {
  fst_names *levels = roles->keys.levels;
  for (size_t place = 0; place < fst_names_end(levels); place++) {
    const char *name = fst_names_get(levels, place);
    if (!name || fst_frame_find_metric(frame, name) >= 0)
      continue;
    fst_names_remove(levels, place);
    for (size_t i = 0; i < frame->host_count; i++) {
      fst_profile *profile = fst_host_table_at(&roles->profiles, i);
      profile->levels[place] = NAN;
    }
  }
  if (fst_names_count(levels) >= FST_PROFILE_LEVELS)
    return 0;
  unsigned *ranks = FST_ARRAY(unsigned, frame->metric_count);
  if (!ranks)
    return -ENOMEM;
  for (size_t i = 0; i < frame->metric_count; i++)
    ranks[i] = rank_as_level(&frame->metrics[i], frame);
  int status = 0;
  while (status >= 0 && frame->metric_count &&
         fst_names_count(levels) < FST_PROFILE_LEVELS) {
    size_t best = 0;
    for (size_t i = 1; i < frame->metric_count; i++)
      best = ranks[i] < ranks[best] ? i : best;
    if (ranks[best] == UINT_MAX)
      break;
    ranks[best] = UINT_MAX;
    status = fst_names_add(levels, frame->metrics[best].name);
  }
  free(ranks);
  return FST_MIN(status, 0);
}

static metric_use use_of(fst_profile_keys *keys, const char *metric) {
  char name[FST_ROLE_SIZE] = "";
  fst_text_append(name, sizeof name, "%.*s",
                  (int)fst_application_length(metric), metric);
  int bit = !*name ? -1
            : fst_names_count(keys->applications) < FST_PROFILE_APPLICATIONS
                ? fst_names_add(keys->applications, name)
                : fst_names_find(keys->applications, name);
  return (metric_use){bit < 0 ? 0 : UINT64_C(1) << bit,
                      fst_names_find(keys->levels, metric)};
}

static int sample(fst_roles *roles, const fst_frame *frame) {
  metric_use *uses = FST_ARRAY(metric_use, frame->metric_count);
  if (!uses)
    return -ENOMEM;
  for (size_t i = 0; i < frame->metric_count; i++)
    uses[i] = use_of(&roles->keys, frame->metrics[i].name);
  float hours = (float)FST_MAX(SAMPLE_EVERY, frame->step) / FST_HOUR;
  for (size_t i = 0; i < frame->host_count; i++) {
    const fst_host *host = &frame->hosts[i];
    fst_profile *profile = fst_host_table_at(&roles->profiles, i);
    if (host->cell_count)
      profile->hours = fminf(profile->hours + hours, fmaxf(LEVEL_HOURS, hours));
    for (size_t j = 0; j < host->cell_count; j++) {
      metric_use use = uses[host->cells[j].metric];
      profile->applications |= use.application;
      if (use.level < 0)
        continue;
      float *level = &profile->levels[use.level];
      float value = fabs(host->cells[j].value);
      *level = isnan(*level)
                   ? value
                   : *level + (value - *level) * hours / profile->hours;
    }
  }
  free(uses);
  return 0;
}

static bool has_peers(const fst_frame *frame, size_t host) {
  return frame->hosts[host].member && !fst_frame_detail(frame, host)->site;
}

static int group(fst_roles *roles, const fst_frame *frame) {
  fst_profile **learned = FST_ARRAY(fst_profile *, frame->host_count);
  if (!learned)
    return -ENOMEM;
  size_t count = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    fst_profile *profile = fst_host_table_at(&roles->profiles, i);
    if (!profile->given && has_peers(frame, i))
      learned[count++] = profile;
  }
  int status = fst_group_hosts(learned, count, &roles->keys);
  free(learned);
  return status;
}

typedef struct {
  const char *role;
  uint32_t host;
} placement;

static int compare(const void *left, const void *right) {
  const placement *a = left, *b = right;
  int order = strcmp(a->role, b->role);
  return order ? order : FST_COMPARE(a->host, b->host);
}

static int make_list(fst_roles *roles, const fst_frame *frame) {
  release_list(roles);
  size_t count = 0, hosts = frame->host_count;
  placement *sorted = FST_ARRAY(placement, hosts);
  roles->items = FST_ARRAY(fst_role, hosts);
  roles->of_host = FST_ARRAY(uint32_t, hosts);
  roles->hosts = FST_ARRAY(uint32_t, hosts);
  if (!sorted || !roles->items || !roles->of_host || !roles->hosts) {
    free(sorted);
    return -ENOMEM;
  }
  for (size_t i = 0; i < hosts; i++) {
    const fst_profile *profile = fst_host_table_at(&roles->profiles, i);
    bool alone = !profile->given && !has_peers(frame, i);
    sorted[i] = (placement){alone ? profile->host : profile->role, i};
  }
  qsort(sorted, hosts, sizeof *sorted, compare);
  for (size_t i = 0; i < hosts; i++) {
    if (!i || strcmp(sorted[i].role, sorted[i - 1].role) != 0)
      roles->items[count++] = (fst_role){
          .name = sorted[i].role, .learned = true, .hosts = &roles->hosts[i]};
    const fst_profile *profile =
        fst_host_table_at(&roles->profiles, sorted[i].host);
    roles->items[count - 1].learned &= !profile->given;
    roles->items[count - 1].by_levels |= profile->by_levels;
    roles->items[count - 1].guessed |= profile->guessed;
    roles->items[count - 1].host_count++;
    roles->hosts[i] = sorted[i].host;
    roles->of_host[sorted[i].host] = count - 1;
  }
  free(sorted);
  roles->list =
      (fst_role_list){roles->items, count, roles->of_host, roles->list.layout};
  roles->frame_layout = frame->layout;
  return 0;
}

static bool is_due(fst_time *last, fst_time now, fst_time period) {
  bool due = fst_time_floor(now, period) != *last;
  *last = fst_time_floor(now, period);
  return due;
}

int fst_roles_step(fst_roles *roles, const fst_frame *frame) {
  int status = fst_host_table_follow(&roles->profiles, frame);
  bool regroup = false;
  if (status >= 0 && is_due(&roles->sampled, frame->start, SAMPLE_EVERY)) {
    bool hourly = is_due(&roles->grouped, frame->start, GROUP_EVERY);
    /* Not at the very start, when rates and slower metrics are still to come.
     */
    if (hourly && roles->list.count)
      status = choose_levels(roles, frame);
    if (status >= 0)
      status = sample(roles, frame);
    regroup = hourly || roles->newcomers;
    roles->newcomers = false;
  }
  if (status >= 0 && regroup)
    status = group(roles, frame);
  if (status >= 0 && (regroup || roles->frame_layout != frame->layout))
    status = make_list(roles, frame);
  if (status < 0)
    release_list(roles);
  return status;
}

const fst_role_list *fst_roles_list(const fst_roles *roles) {
  return &roles->list;
}

void fst_roles_describe(const fst_roles *roles, fst_json *json) {
  fst_json_array(json, "roles");
  for (size_t i = 0, told = 0; i < roles->list.count && told < MOST_DESCRIBED;
       i++) {
    const fst_role *role = &roles->list.items[i];
    if (role->learned && role->host_count == 1)
      continue;
    told++;
    fst_json_object(json, NULL);
    fst_json_string(json, "name", role->name);
    fst_json_bool(json, "learned", role->learned);
    fst_json_number(json, "hosts", role->host_count);
    fst_json_array(json, "examples");
    for (size_t j = 0; j < FST_MIN(role->host_count, EXAMPLES); j++) {
      const fst_profile *profile =
          fst_host_table_at(&roles->profiles, role->hosts[j]);
      fst_json_string(json, NULL, profile->host);
    }
    fst_json_end_array(json);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

static void code_profile(void *item, fst_codec *codec, void *context) {
  (void)context;
  fst_profile *profile = item;
  /* A Role line may have come or gone since. */
  char learned[FST_ROLE_SIZE] = "";
  if (!profile->given)
    memcpy(learned, profile->role, sizeof learned);
  fst_codec_words(codec, learned, sizeof learned);
  if (!profile->given && *learned)
    memcpy(profile->role, learned, sizeof learned);
  fst_codec_bool(codec, &profile->by_levels);
  profile->by_levels &= !profile->given;
  fst_codec_bool(codec, &profile->guessed);
  profile->guessed &= !profile->given;
  FST_CODEC(codec, profile->applications);
  FST_CODEC_ARRAY(codec, profile->levels, FST_PROFILE_LEVELS);
  FST_CODEC(codec, profile->hours);
  fst_codec_require(codec, profile->hours >= 0);
}

void fst_roles_codec(fst_roles *roles, fst_codec *codec) {
  fst_profile_keys *keys = &roles->keys;
  fst_codec_names(codec, keys->applications);
  fst_codec_names(codec, keys->levels);
  size_t applications = fst_names_end(keys->applications);
  fst_codec_require(codec,
                    applications <= FST_PROFILE_APPLICATIONS &&
                        applications == fst_names_count(keys->applications) &&
                        fst_names_end(keys->levels) <= FST_PROFILE_LEVELS);
  fst_host_table_codec(&roles->profiles, codec, code_profile);
  fst_codec_time(codec, &roles->sampled);
  fst_codec_time(codec, &roles->grouped);
  fst_codec_bool(codec, &roles->newcomers);
}
