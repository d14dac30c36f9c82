/* The model in a snapshot, with the tasks that it has in memory. One that is read back gives the
 * same answers, and goes on learning in the same way. Only the build that wrote a snapshot reads
 * it, so the form may change freely. */
#pragma once

#include "common/base/serializer.h"
#include "common/model/model.h"

/* Reads into an empty model. If the serializer fails, that is fit only for model_done(). */
void serialize_model(struct serializer *serializer, struct model *model);

/* The same, a node, a task or a user at a time. Between steps the model may be asked, and tasks
 * may be paged in and out, but it must not change. */
struct model_walk *model_walk_new(struct serializer *serializer, struct model *model);
void model_walk_free(struct model_walk *walk);

/* False if nothing was left to do. */
bool model_walk_step(struct model_walk *walk);
