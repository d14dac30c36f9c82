#include "client/profctl/follow/follower.h"

#include <errno.h>
#include <poll.h>

#include "client/profctl/follow/job-file.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/intmap.h"
#include "common/base/system.h"

/* After the daemon has failed or refused, since all is then sent again. */
#define PAUSE_S 0.5
#define REFUSED_PAUSE_S 5

/* What one step has found, by job. */
struct findings {
    struct intmap recorded, wanted_again, alive, given_up, ended;
    struct intmap programs; /* how many a wrapped command has run */
    struct intmap sending; /* the one of those that is being sent; the daemon takes one at a time */
    struct intmap incomplete; /* some file has not been sent to its end */
    bool has_more;
};

static void findings_done(struct findings *findings) {
    intmap_done(&findings->recorded);
    intmap_done(&findings->wanted_again);
    intmap_done(&findings->alive);
    intmap_done(&findings->given_up);
    intmap_done(&findings->ended);
    intmap_done(&findings->programs);
    intmap_done(&findings->sending);
    intmap_done(&findings->incomplete);
}

void follower_done(struct follower *follower) {
    spool_done(&follower->spool);
    channel_close(&follower->lifeline);
}

static void start_over(struct follower *follower, int code, const struct error *cause) {
    struct tail *tail;

    if (!follower->has_complained)
        complain("%s; trying again until that passes", cause->message);
    follower->has_complained = true;
    follower->paused_until_s = system_uptime_s() + (code == -ENOTCONN ? PAUSE_S : REFUSED_PAUSE_S);

    channel_close(&follower->lifeline);
    TAILQ_FOREACH (tail, &follower->spool.tails, link)
        tail_rewind(tail);
}

static void check_daemon(struct follower *follower) {
    struct channel *lifeline = &follower->lifeline;
    json_auto_t *status = NULL;
    struct error error;

    if (lifeline->fd >= 0 && poll(&(struct pollfd){lifeline->fd, POLLIN}, 1, 0) > 0) {
        error_format(&error, "profd at %s has gone", follower->socket);
        start_over(follower, -ENOTCONN, &error);
    }
    if (lifeline->fd >= 0 || system_uptime_s() < follower->paused_until_s)
        return;

    /* An answer shows that the daemon has taken the connection, and not only its socket. */
    int r = channel_open(lifeline, follower->socket, follower->timeout_s, &error);
    if (r < 0 || (r = channel_call(lifeline, "status", NULL, &status, &error)) < 0)
        start_over(follower, r, &error);
}

static void take_news(struct follower *follower, const struct tail *tail, enum tail_news news,
                      struct findings *findings) {
    if (news == TAIL_QUIET)
        return;

    intmap_put(&findings->alive, tail->job, true);
    findings->has_more |= news == TAIL_HAS_MORE || news == TAIL_JOB_WANTED_AGAIN;
    if (news == TAIL_JOB_WANTED_AGAIN)
        intmap_put(&findings->wanted_again, tail->job, true);
    if (news == TAIL_JOB_RECORDED) {
        say("%s: its job is recorded as a run of %s", tail->entry.name,
            json_word(tail->params, "task"));
        intmap_put(&findings->recorded, tail->job, true);
        follower->has_complained = false;
    }
}

static void take_fault(struct follower *follower, struct tail *tail, int code,
                       struct error *error) {
    if (code == -ENOTCONN || code == -EIO)
        start_over(follower, code, error);
    else if (code == CLOG_OTHER_FORMAT || code == -ENOKEY) {
        if (code == -ENOKEY && !follower->has_explained_old_files)
            complain("%s: %s; such files are left alone unless " JOB_FILE " gives an id",
                     tail->entry.name, error->message);
        follower->has_explained_old_files |= code == -ENOKEY;
        tail_close(tail);
    } else
        spool_postpone(tail, error);
}

static void identify_all(struct follower *follower, struct findings *findings) {
    CLEANUP(intmap_done) struct intmap counted = {0};
    struct error error;
    struct tail *tail;

    TAILQ_FOREACH (tail, &follower->spool.tails, link) {
        if (tail->state == TAIL_IDLE || tail->is_record)
            continue;

        int r = tail->is_identified ? 0 : tail_identify(tail, &error);
        if (r < 0)
            take_fault(follower, tail, r, &error);

        uint64_t program = tail_program(tail);
        if (program && tail->state == TAIL_STREAMING)
            intmap_put(&findings->sending, tail->job, program);
        if (program && !intmap_get(&counted, program)) {
            intmap_put(&counted, program, true);
            intmap_put(&findings->programs, tail->job,
                       intmap_get(&findings->programs, tail->job) + 1);
        }
    }
}

/* Returns false if the file has to wait for another program of its command. */
static bool take_turn(struct tail *tail, struct findings *findings) {
    uint64_t program = tail_program(tail), sending = intmap_get(&findings->sending, tail->job);
    uint64_t programs = intmap_get(&findings->programs, tail->job);

    if (!program || tail->state != TAIL_OPEN)
        return true;
    if (sending && sending != program)
        return false;

    intmap_put(&findings->sending, tail->job, program);
    if (programs > 1)
        json_put_figure(tail->params, "programs", (double)programs);
    return true;
}

static void advance(struct follower *follower, struct tail *tail, struct findings *findings) {
    bool is_connected = follower->lifeline.fd >= 0;
    struct error error;
    int r = 0;

    fstat(tail->fd, &tail->status);
    if (tail->is_identified && is_connected && !intmap_get(&findings->recorded, tail->job) &&
        take_turn(tail, findings) && (r = tail_send(tail, &follower->lifeline, &error)) >= 0)
        take_news(follower, tail, (enum tail_news)r, findings);
    if (tail->state != TAIL_SENT)
        intmap_put(&findings->incomplete, tail->job, true);
    if (r < 0)
        take_fault(follower, tail, r, &error);

    /* The change time, since a copy can keep an old time of modification. */
    if (system_time() - (double)tail->status.st_ctim.tv_sec - 1 < follower->give_up_s)
        intmap_put(&findings->alive, tail->job, true);
}

/* One that is refused must not hold up the others. */
static void deliver(struct follower *follower, struct tail *tail, struct findings *findings) {
    json_auto_t *result = NULL;
    struct error error;

    if (follower->lifeline.fd < 0)
        return;

    int r = channel_call(&follower->lifeline, "job.end", tail->params, &result, &error);
    if (r == -ENOTCONN || r == -EIO)
        start_over(follower, r, &error);
    else if (r < 0)
        spool_postpone(tail, &error);
    else {
        say("%s: delivered as a run of %s", tail->entry.name, json_word(result, "task"));
        intmap_put(&findings->ended, tail->job, true);
        follower->has_complained = false;
        tail->to_delete = true;
        tail_close(tail);
    }
}

static void give_up(const struct follower *follower, struct tail *tail, struct findings *findings) {
    if (tail->is_identified && !intmap_get(&findings->given_up, tail->job))
        complain("%s: giving up on its job, which is not whole and has written nothing for %s",
                 tail->entry.name, format_figure(UNIT_SECONDS, follower->give_up_s).text);
    intmap_put(&findings->given_up, tail->job, true);
    tail_close(tail);
}

static void conclude(const struct follower *follower, struct tail *tail,
                     struct findings *findings) {
    if (intmap_get(&findings->recorded, tail->job)) {
        tail->to_delete = follower->deletes && tail->header.local;
        tail_close(tail);
    } else if (intmap_get(&findings->wanted_again, tail->job))
        tail_rewind(tail);
    else if (!intmap_get(&findings->alive, tail->job) && follower->lifeline.fd >= 0)
        give_up(follower, tail, findings);
}

bool follower_step(struct follower *follower) {
    CLEANUP(findings_done) struct findings findings = {0};
    struct tail *tail;

    check_daemon(follower);
    identify_all(follower, &findings);
    TAILQ_FOREACH (tail, &follower->spool.tails, link)
        if (tail->state != TAIL_IDLE)
            (tail->is_record ? deliver : advance)(follower, tail, &findings);
    TAILQ_FOREACH (tail, &follower->spool.tails, link)
        if (tail->is_held && intmap_get(&findings.ended, tail->job) &&
            !intmap_get(&findings.incomplete, tail->job))
            take_news(follower, tail, TAIL_JOB_RECORDED, &findings);
    TAILQ_FOREACH (tail, &follower->spool.tails, link)
        if (tail->state != TAIL_IDLE && !tail->is_record)
            conclude(follower, tail, &findings);
    return findings.has_more;
}
