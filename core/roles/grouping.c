#include "core/roles/grouping.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/roles/familiar.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A split needs this many hosts on each side, so that a few sick ones do not
 * become a role of their own. */
enum { FEWEST = 3, SMALLEST_PART = 6, DEEPEST = 3 };

/* Levels this many times apart tell two roles apart; the second figure holds
 * for hosts that are apart already. */
#define GAP 2.0
#define KEPT_GAP 1.4

#define HOURS_BEFORE_LEVELS_COUNT 1

typedef struct {
  fst_profile *profile;
  char role[FST_ROLE_SIZE]; /* so far; empty while its name is of no help */
  bool by_levels, guessed;
  double key; /* to sort by */
} member;

typedef struct {
  member *items;
  size_t count;
} group;

/* "7d9f8b", "x2k4p"; but not "web3a", "k8s" or "s3proxy". */
static bool is_generated(const char *word, size_t length) {
  size_t changes = 0, vowels = 0;
  for (size_t i = 0; i < length; i++) {
    changes += i && !isdigit((unsigned char)word[i]) !=
                        !isdigit((unsigned char)word[i - 1]);
    vowels += !!strchr("aeiouy", word[i]);
  }
  return isdigit((unsigned char)*word) || changes > (vowels > 1 ? 3 : 2) ||
         (length >= 5 && strspn(word, "0123456789abcdef") >= length) ||
         (length == 5 && !vowels && changes > 1);
}

void fst_name_stem(const char *host, char stem[FST_ROLE_SIZE]) {
  *stem = '\0';
  const char *end = host + strcspn(host, ".:");
  for (const char *word = host; word < end; word++) {
    size_t length = strcspn(word, "-_.:");
    /* Kubernetes ends a pod's name with two generated words. */
    if (length >= 8 && is_generated(word, length))
      break;
    size_t kept = length;
    if (kept > 3 && isdigit((unsigned char)word[kept - 2]))
      kept--; /* "web3a" */
    while (kept && isdigit((unsigned char)word[kept - 1]))
      kept--;
    if (kept && (length > 1 || word == host) && !is_generated(word, length))
      fst_text_append(stem, FST_ROLE_SIZE, "%s%.*s", *stem ? "-" : "",
                      (int)kept, word);
    word += length;
  }
}

static int by_role(const void *left, const void *right) {
  const member *a = left, *b = right;
  int order = strcmp(a->role, b->role);
  return order ? order : strcmp(a->profile->host, b->profile->host);
}

static int by_key(const void *left, const void *right) {
  const member *a = left, *b = right;
  return a->key != b->key ? FST_COMPARE(a->key, b->key)
                          : strcmp(a->profile->host, b->profile->host);
}

static group head(group all, size_t count) { return (group){all.items, count}; }

static group tail(group all, size_t skipped) {
  return (group){all.items + skipped, all.count - skipped};
}

/* The first hosts, as far as they have one role. */
static group first_role(group all) {
  size_t count = 1;
  while (count < all.count && !strcmp(all.items[count].role, all.items->role))
    count++;
  return head(all, count);
}

static void extend_role(group hosts, const char *prefix, const char *words) {
  for (size_t i = 0; i < hosts.count; i++) {
    char *role = hosts.items[i].role;
    fst_text_append(role, FST_ROLE_SIZE, "%s%s%s", *role ? "+" : "", prefix,
                    words);
    for (char *space; (space = strchr(role, ' '));)
      *space = '-';
  }
}

static size_t fewest_in_part(group all) {
  return FST_MAX(FEWEST, all.count / (*all.items->role ? SMALLEST_PART : 50));
}

/* Parts those that run an application from those that do not. */
static bool split_by_application(group all, const fst_profile_keys *keys,
                                 bool remainder) {
  size_t best = 0, most = 0;
  /* What is left of the nameless may be named for what they all run. */
  size_t without = *all.items->role ? fewest_in_part(all) : !remainder;
  for (size_t bit = 0; bit < fst_names_end(keys->applications); bit++) {
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
      count += all.items[i].profile->applications >> bit & 1;
    if (count > most && count >= fewest_in_part(all) &&
        count + without <= all.count) {
      best = bit;
      most = count;
    }
  }
  if (!most)
    return false;
  for (size_t i = 0; i < all.count; i++)
    all.items[i].key = !(all.items[i].profile->applications >> best & 1);
  qsort(all.items, all.count, sizeof(member), by_key);
  extend_role(head(all, most), "", fst_names_get(keys->applications, best));
  return true;
}

/* Those without the level come first. Returns their number. */
static size_t sort_by_level(group all, size_t level) {
  size_t unknown = 0;
  for (size_t i = 0; i < all.count; i++) {
    const fst_profile *profile = all.items[i].profile;
    bool known = profile->hours >= HOURS_BEFORE_LEVELS_COUNT &&
                 !isnan(profile->levels[level]);
    all.items[i].key = known ? profile->levels[level] : -1;
    unknown += !known;
  }
  qsort(all.items, all.count, sizeof(member), by_key);
  return unknown;
}

/* Whether all but a tenth of each side are `gap` times apart in a level. */
static bool differ(group sides[2], size_t level, double gap, double *scratch) {
  double low[2], high[2];
  for (size_t side = 0; side < 2; side++) {
    size_t count = 0;
    for (size_t i = 0; i < sides[side].count; i++)
      if (!isnan(sides[side].items[i].profile->levels[level]))
        scratch[count++] = sides[side].items[i].profile->levels[level];
    low[side] = fst_quantile(scratch, count, 0.1);
    high[side] = fst_quantile(scratch, count, 0.9);
  }
  return low[0] > gap * high[1] || low[1] > gap * high[0];
}

/* Where the sorted hosts fall into two clearly different sets, or 0. */
static size_t find_gap(group all, size_t fewest, double *scratch) {
  size_t best = 0;
  double widest = 0, needed = GAP;
  for (size_t at = fewest; at + fewest <= all.count; at++) {
    const member *below = &all.items[at - 1], *above = below + 1;
    double gap =
        strcmp(below->profile->role, above->profile->role) ? KEPT_GAP : GAP;
    double ratio = below->key > 0 ? above->key / below->key : 0;
    if (ratio >= gap && ratio > widest) {
      best = at;
      widest = ratio;
      needed = gap;
    }
  }
  size_t agreeing = 0;
  group sides[] = {head(all, best), tail(all, best)};
  for (size_t level = 0; best && level < FST_PROFILE_LEVELS; level++)
    agreeing += differ(sides, level, needed, scratch);
  return agreeing >= 2 ? best : 0;
}

/* The smaller side is named for how it differs. */
static void split_by_level(group all, const fst_profile_keys *keys,
                           double *scratch) {
  for (size_t level = 0; level < fst_names_end(keys->levels); level++) {
    const char *metric = fst_names_get(keys->levels, level);
    size_t unknown = sort_by_level(all, level);
    group known = tail(all, unknown);
    size_t at = metric ? find_gap(known, fewest_in_part(all), scratch) : 0;
    if (!at)
      continue;
    const char *words = fst_familiar_find(metric).words;
    bool high = 2 * at >= known.count;
    group part = high ? tail(known, at) : head(known, at);
    extend_role(part, high ? "high " : "low ", words ? words : metric);
    for (size_t i = 0; i < part.count; i++)
      part.items[i].by_levels = true;
    return;
  }
}

/* Whether most levels are close together across the hosts. */
static bool are_alike(group all) {
  int votes = 0;
  for (size_t level = 0; level < FST_PROFILE_LEVELS; level++) {
    group known = tail(all, sort_by_level(all, level));
    if (known.count > FEWEST)
      votes += known.items[known.count * 3 / 4].key <=
                       KEPT_GAP * known.items[known.count / 4].key
                   ? 1
                   : -1;
  }
  return votes > 0;
}

static void split(group all, const fst_profile_keys *keys, bool remainder,
                  double *scratch) {
  bool nameless = !*all.items->role;
  if (all.count >= FEWEST && !split_by_application(all, keys, remainder) &&
      !all.items->by_levels)
    split_by_level(all, keys, scratch);
  bool mixed = false;
  for (size_t i = 0; nameless && i < all.count; i++)
    mixed |= strcmp(all.items[i].role, all.items->role) != 0;
  /* Those that an application has sorted are no guess. */
  for (size_t i = 0; mixed && i < all.count; i++)
    all.items[i].guessed = all.items[i].by_levels || !*all.items[i].role;
}

/* Names that tell nothing of what a host does. */
static bool is_vague(const char *stem) {
  static const char *const vague[] = {"ip",   "i",      "vm",  "vps",    "node",
                                      "host", "server", "srv", "machine"};
  for (size_t i = 0; i < FST_COUNT(vague); i++)
    if (strcmp(stem, vague[i]) == 0)
      return true;
  return false;
}

/* Those that nothing has sorted are peers if they are named or behave alike. */
static void name_the_rest(group rest) {
  bool alike = are_alike(rest);
  for (size_t i = 0; i < rest.count; i++) {
    member *one = &rest.items[i];
    fst_name_stem(one->profile->host, one->role);
    if (!*one->role || (alike && !is_vague(one->role)))
      strcpy(one->role, "other");
  }
}

int fst_group_hosts(fst_profile *const *profiles, size_t count,
                    const fst_profile_keys *keys) {
  group all = {FST_ARRAY(member, count), count};
  double *scratch = FST_ARRAY(double, count);
  int status = all.items && scratch ? 0 : -ENOMEM;
  if (status < 0)
    all.count = 0;
  for (size_t i = 0; i < all.count; i++) {
    all.items[i].profile = profiles[i];
    fst_name_stem(profiles[i]->host, all.items[i].role);
  }
  for (size_t depth = 0; all.count && depth <= DEEPEST + 1; depth++) {
    qsort(all.items, all.count, sizeof(member), by_role);
    for (group rest = all; rest.count;) {
      group peers = first_role(rest);
      rest = tail(rest, peers.count);
      if (!depth && (peers.count == 1 || is_vague(peers.items->role)))
        for (size_t i = 0; i < peers.count; i++)
          *peers.items[i].role = '\0';
      else if (depth && depth <= DEEPEST)
        split(peers, keys, depth > 1, scratch);
      else if (depth && !*peers.items->role)
        name_the_rest(peers);
    }
  }
  for (size_t i = 0; i < all.count; i++) {
    memcpy(all.items[i].profile->role, all.items[i].role, FST_ROLE_SIZE);
    all.items[i].profile->guessed = all.items[i].guessed;
    all.items[i].profile->by_levels = all.items[i].by_levels;
  }
  free(all.items);
  free(scratch);
  return status;
}
