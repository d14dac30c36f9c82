/* For a handler whose work grows with the site: it works until its turn is over, returns
 * REQUEST_PAUSED, and is called again with the same parameters. What it has written stays. The
 * model may change in between, so it keeps names and no pointers into that. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#define REQUEST_PAUSED (-EINPROGRESS)

struct request;

/* Embedded first in a handler's struct of what it has done so far. */
struct sliced_work {
    void (*done)(struct sliced_work *work);
    size_t bytes; /* that it holds, if that is much */
};

/* Gives the request its `work`, all zeros. */
void *request_begin_work(struct request *request, size_t size, void (*done)(struct sliced_work *));

/* To be asked after each piece of work, so that every turn does one. */
bool request_turn_is_over(const struct request *request);

/* NULL is fine. */
void sliced_work_free(struct sliced_work *work);
