/* The whole model in a serializer, for snapshots and checkpoints. One that is read back gives the
 * same answers, and goes on learning in the same way.
 *
 * A checkpoint stands for runs that are gone, so every release must read every earlier layout. A
 * change of layout needs a new STATE_LAYOUT, a branch on it, and a store in tests/data/stores. */
#pragma once

#include "common/base/serializer.h"
#include "common/model/model.h"

#define STATE_LAYOUT 3
#define FIRST_RELEASED_LAYOUT 2

/* Reads into an empty model. If the serializer fails, that is fit only for model_done(). */
void serialize_model(struct serializer *serializer, struct model *model, uint64_t layout);

/* The same, a node, a task or a user at a time. Between steps the model may be asked, but must not
 * change. */
struct model_walk *model_walk_new(struct serializer *serializer, struct model *model,
                                  uint64_t layout);
void model_walk_free(struct model_walk *walk);

/* False if nothing was left to do. */
bool model_walk_step(struct model_walk *walk);
