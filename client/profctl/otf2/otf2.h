/* OTF2 archives, as Score-P, TAU and EZTrace write them. No type of libotf2 shows here, since a
 * build may lack it. */
#pragma once

#include "common/trace/event.h"
#include "common/wire/json.h"

enum otf2_scope {
    OTF2_THREADS,
    OTF2_THREADS_AND_STREAMS, /* a GPU's streams are numbered after their process's threads */
};

/* Gives the sink all events of one thread, and then those of the next. The regions of one name are
 * one state. The nth state has the ids 2n and 2n + 1, and is defined just before its first event.
 *
 * `ret_facts` gets what else the archive says, as profctl-trace(1) lists it. After an error it has
 * what came before the damage, or stays as it is if nothing did. */
int otf2_play(const char *anchor, enum otf2_scope scope, struct trace_sink sink, json_t **ret_facts,
              struct error *error);
