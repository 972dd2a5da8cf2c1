/* Which hosts are peers. A role comes from a Role line, or else is learned:
 * from the hosts' names, then from the metrics that they have, then from their
 * levels. A host without peers is alone in its role. */
#pragma once

#include "core/codec/codec.h"
#include "core/codec/json.h"
#include "core/config/config.h"
#include "core/frame/frame.h"

typedef struct fst_roles fst_roles;

typedef struct {
  const char *name; /* "web" */
  bool learned;     /* false: a Role line gave it */
  bool by_levels;   /* split off by its hosts' levels, which may change */
  bool guessed;     /* from a mix of hosts whose names tell nothing */
  size_t host_count;
  const uint32_t *hosts; /* rising indexes into the frame's hosts */
} fst_role;

/* The roles of the last frame. Valid until the next step. Across frames a role
 * is known by its name. */
typedef struct {
  const fst_role *items; /* sorted by name; none is empty */
  size_t count;
  const uint32_t *of_host; /* for each of the frame's hosts, its role's index */
  /* Changes when any of this does. Never 0 after a step, and not saved. */
  uint64_t layout;
} fst_role_list;

fst_roles *fst_roles_new(const fst_fleet_config *config);
void fst_roles_free(fst_roles *roles);

/* After -ENOMEM the list is empty until a step succeeds. */
int fst_roles_step(fst_roles *roles, const fst_frame *frame);

/* The address lasts as long as `roles`. */
const fst_role_list *fst_roles_list(const fst_roles *roles);

/* Adds "roles" to the open object: for up to 100 of them, leaving out learned
 * roles of one host, the name, learned, hosts (a count)
 * and examples (the first few hosts). */
void fst_roles_describe(const fst_roles *roles, fst_json *json);

/* Loading needs an object that has taken no frame. */
void fst_roles_codec(fst_roles *roles, fst_codec *codec);
