/* What the network is told of a job and of each neighbour. Every feature is about 1 in size, and 0
 * where it does not apply. What only one side states is taken to be the same. A change here needs
 * `./dev train`. */
#pragma once

#include "common/base/vector.h"
#include "common/predictor/neighbours.h"

enum job_feature {
    JOB_ALWAYS,
    JOB_HAS_USER,
    JOB_HAS_REQUEST,
    JOB_HAS_SIZE,
    JOB_HAS_TIMES,
    JOB_IS_GENERIC,
    JOB_REQUEST,
    JOB_CORES,
    JOB_COMPARES_CORES, /* its task's fit does */
    JOB_NOISE,          /* of its task's fit */
    /* Of the newest neighbours that are most like it: */
    JOB_SCATTER,
    JOB_TREND,
    JOB_BATCHES,    /* runs that overlapped in time are one */
    JOB_TIME_SHOWN, /* since their submission, over their length: at first only the short have ended
                     */
    JOB_NEIGHBOURS, /* how many there are, */
    JOB_OWN_NEIGHBOURS, /* how many of its task, */
    JOB_OF_ITS_KIND,    /* how many of its kind, */
    JOB_TWINS,          /* and how many of both */
    N_JOB_FEATURES,
};

enum pair_feature {
    SAME_TASK, /* or the same script */
    SAME_STEM,
    SHARED_TRIGRAMS,
    SHARED_PREFIX,
    NEAR_NUMBER, /* in the name */
    OTHER_FOLDER,
    LIKE_FOLDER, /* another, but beside it or with its stem */
    OTHER_ACCOUNT,
    SAME_REQUEST,
    OTHER_SECOND_REQUEST, /* that of the other quantity */
    SAME_WIDTH,
    SAME_KIND,
    IS_TWIN,
    WAS_CUT_SHORT,
    HAS_FAILED,
    WAS_CANCELLED,
    IS_OUTLIER,
    STEP_DOWN,
    DISTANCE,
    REQUEST_RATIO,
    REQUEST_GAP,
    CORES_RATIO,
    CORES_GAP,
    NEWER_RUNS,
    NEWER_OF_KIND,
    SINCE_END,
    SINCE_SUBMISSION,
    LEVEL,
    SHARE_OF_OWN_REQUEST,
    SHARE_OF_REQUEST,
    CROWD,            /* of neighbours with nearly its value */
    CROWD_BY_REQUEST, /* the same, if values followed requests */
    RANK,             /* of its value among the neighbours */
    GAP_TO_NEWEST,    /* of the neighbours that are most like the job */
    N_PAIR_FEATURES,
};

/* Values, requests and spreads are logarithms. Arrays are padded with finite numbers. */
struct features {
    enum quantity quantity;
    size_t count;
    bool has_user, has_request;
    /* Users run all sorts of work under one name. A question without one is about the task as its
     * runs show it, and then their noise bounds its time. */
    bool may_be_other_work;
    float request;     /* or a stand-in */
    float fixed_width; /* of the task's own runs, which the network cannot take away */
    float job[N_JOB_FEATURES];

    FLOATS(MAX_NEIGHBOURS) value, request_factor, step_down, nearness, noise_spread, is_own;
    FLOATS(MAX_NEIGHBOURS) pair[N_PAIR_FEATURES];
};

/* There must be a neighbour. */
void features_of(struct features *features, const struct neighbours *neighbours);
