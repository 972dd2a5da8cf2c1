/* Which members and sites have stopped, and which of them are a loss. It goes
 * by the frames alone. docs/values.md has the rule. */
#pragma once

#include "core/config/config.h"
#include "core/frame/host_table.h"

typedef struct fst_attendee fst_attendee;

typedef struct {
  const fst_fleet_config *config;
  fst_host_table hosts;    /* the frame's, and the lost */
  fst_host_table families; /* by the word that their names share */
  fst_attendee **in_frame; /* by host of the last frame; NULL for a guest */
  size_t in_frame_capacity;
  uint64_t layout; /* of that frame, or 0 */
  fst_time now;    /* its start */
  fst_absence *absences;
  size_t absence_count;
  size_t absence_capacity;
  bool any_retired; /* and stopped */
} fst_attendance;

void fst_attendance_init(fst_attendance *attendance,
                         const fst_fleet_config *config);
void fst_attendance_release(fst_attendance *attendance);

/* Sets the frame's absences, and adds their hosts to its silent ones. */
int fst_attendance_step(fst_attendance *attendance, fst_frame *frame);

/* See fst_framer_retire. */
int fst_attendance_retire(fst_attendance *attendance, const char *name);

/* Forgets the retired hosts that have stopped, and gives each to `take`. */
void fst_attendance_take_retired(fst_attendance *attendance,
                                 void (*take)(void *context, const char *name),
                                 void *context);

/* Loading keeps the hosts that are still `wanted`. */
void fst_attendance_codec(fst_attendance *attendance, fst_codec *codec,
                          bool (*wanted)(void *context, const char *name),
                          void *context);
