/* What the commands that ask about a node share: naming it, and showing what a task costs there. */
#pragma once

#include "client/profctl/cli/command.h"

/* --with FIELD=VALUE */
extern const struct field with_option[];

#define WITH_HELP                                                                                  \
    "  --with FIELD=VALUE    ask about a node that differs in this, such as cores=128 or\n"        \
    "                        mhz=3GHz; repeat it for more fields of 'node set'\n"

/* Turns the node in that option, if any, into one that does not exist, as --with describes it. */
int costs_imagine_node(struct invocation *invocation, const char *option);

/* Calls the method with the options, the operands TASK and NODE, and what --with imagines. */
int costs_ask_about_task(struct invocation *invocation, const char *method, json_t **ret);

/* Such as "nodeB" or "a node like nodeB". `node` is a parameter as sent, and may be NULL. */
void costs_describe_node(struct buffer *out, const json_t *node);

/* Such as " at 2 GHz", if the object has `mhz`. */
void costs_describe_clock(struct buffer *out, const json_t *object);

/* Such as "128 cores and 8 GPUs on 2 nodes at 2 GHz", from what the object has of those. */
void costs_describe_width(struct buffer *out, const json_t *choice);

/* Where watts come from, or for "none" what to do about it. */
const char *costs_explain_power(const char *basis);

/* The table of a prediction's or a conversion's phases. */
void costs_show_phases(const json_t *result);
