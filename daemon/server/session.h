/* One client's conversation: bytes in, JSON-RPC, bytes out. It knows nothing of sockets.
 *
 * Replies keep the order of requests, and a request sees the effect of those before it. Writes
 * pipeline, and a read waits for this session's writes only. */
#pragma once

#include "daemon/server/line-parser.h"
#include "daemon/server/outbox.h"
#include "daemon/server/peers.h"

struct session {
    struct service *service;
    struct peer *peer;
    struct lines input; /* the owner adds to it, and says when it has ended */
    struct outbox outbox;

    struct line_parsing *parsing; /* of a long line */
    struct parsed_line line;      /* a request or a batch that is not finished */
    size_t batch_position;
    struct background_task *background; /* that the request in hand waits for */

    double turn_ends_s;
    struct sliced_work *work; /* of the request in hand, if that has paused */
    struct buffer draft;      /* its reply so far */
    double worked_s;

    struct stream *stream;
    struct supervised_job *reported; /* is running while this session lasts */
    int backup_fd;                   /* -1 unless a backup is being read */

    enum {
        SESSION_REQUESTS,
        SESSION_TRACE,
        SESSION_OVER, /* input is ignored, and nothing is added to the outbox */
    } stage;
    bool batch_has_reply, draft_needs_comma;
    bool carries_events; /* it is an admin's, and has sent `events.apply` in bulk */
    bool abandoned;
};

enum session_need {
    SESSION_NEEDS_INPUT,
    SESSION_NEEDS_TURN,   /* it has had its share of the loop */
    SESSION_NEEDS_OUTBOX, /* to be sent, or to be woken */
    SESSION_NEEDS_PARSER, /* which wakes it */
    SESSION_NEEDS_NOTHING,
};

/* No write may be pending. */
void session_done(struct session *session);

enum session_need session_run(struct session *session);

/* Drops what has not been served. Writes that are under way finish. */
void session_abandon(struct session *session);

/* Whether closing it would interrupt nothing that the daemon is doing for it. */
bool session_is_idle(const struct session *session);

size_t session_held_bytes(const struct session *session);
