/* Each host's metrics beside those of its role, for the page. It keeps up to
 * 48 samples spread over the last day, and fewer the larger the fleet is. They
 * are not stored. */
#pragma once

#include "core/roles/roles.h"

typedef struct fst_host_samples fst_host_samples;

fst_host_samples *fst_host_samples_new(void);
void fst_host_samples_free(fst_host_samples *kept);

/* `roles` are those of this frame. After -ENOMEM it starts anew. */
int fst_host_samples_step(fst_host_samples *kept, const fst_frame *frame,
                          const fst_role_list *roles);

/* Adds "peers" to the open object: "times", the names of the "metrics", each
 * role's quartiles, and each host's values, those least like its role's first.
 * A host that is alone in its role is set beside the whole fleet. */
void fst_host_samples_describe(const fst_host_samples *kept, fst_json *json);
