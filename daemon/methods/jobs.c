/* What is running, and when will it end? `jobs`. */
#include "common/base/alloc.h"
#include "common/base/system.h"
#include "common/wire/records.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

/* Past this, jobs are listed without phases, so that the answer stays small. */
#define MAX_BYTES_WITH_PHASES ((size_t)2 << 20)

struct listing {
    const char *task;
    double confidence;
};

static const struct field listing_fields[] = {
    {"task", offsetof(struct listing, task), UNIT_NAME},
    {"confidence", offsetof(struct listing, confidence), UNIT_SHARE, 0.5, 1},
    {0},
};

static const char *const basis_names[] = {
    [REMAINING_NONE] = "none",
    [REMAINING_ELAPSED] = "elapsed",
    [REMAINING_PROGRESS] = "progress",
};

/* What is known of a job: from its trace, from its wrapper, or from both. */
struct sighting {
    const json_t *params;
    struct run traced, reported; /* so far; without a duration if there is no such source */
    double ranks, ranks_seen;
    double heard_at_s;
};

static void sighting_done(struct sighting *sighting) {
    run_done(&sighting->traced);
    run_done(&sighting->reported);
}

/* Either may be NULL. Leaves `params` NULL if there is nothing to show yet. */
static void sight(struct sighting *sighting, struct live_job *live,
                  const struct supervised_job *supervised) {
    struct error ignored;

    *sighting = (struct sighting){.ranks = UNKNOWN, .ranks_seen = UNKNOWN};
    run_init(&sighting->traced);
    run_init(&sighting->reported);

    if (supervised) {
        run_decode(supervised->report, &sighting->reported, &ignored);
        sighting->params = supervised->report;
        sighting->heard_at_s = supervised->heard_at_s;
        sighting->reported.measures.duration_s += system_uptime_s() - supervised->heard_at_s;
    }

    int ranks_seen = live ? job_make_run(&live->job, &sighting->traced, &ignored) : 0;
    if (ranks_seen > 0) {
        sighting->params = live->params;
        sighting->heard_at_s = live->heard_at_s;
        sighting->ranks_seen = ranks_seen;
        sighting->ranks = fmax(ranks_seen, job_ranks(&live->job));
    } else if (supervised && supervised->trace && !live)
        run_decode(supervised->trace, &sighting->traced, &ignored);
}

static double elapsed_s(const struct sighting *sighting) {
    return known_or(sighting->reported.measures.duration_s, sighting->traced.measures.duration_s);
}

static struct question question_about(const struct model *model, const struct sighting *sighting) {
    const char *node = json_text(sighting->params, "node");
    struct question question;

    question_init(&question);
    question.task = json_word(sighting->params, "task");
    question.user = json_text(sighting->params, "user");
    question.class = node ? fleet_find_class(&model->fleet, node) : NULL;
    question.elapsed_s = elapsed_s(sighting);
    for (size_t i = 0; i < N_REQUEST_FIGURES; i++)
        question.job_request.all[i] = json_figure(sighting->params, request_fields[i].name);

    /* Ranks that have not been heard from are taken to be like the others. */
    question.job_request.cores =
        known_or(question.job_request.cores, round(sighting->traced.job_request.cores *
                                                   sighting->ranks / sighting->ranks_seen));
    return question;
}

/* Steps are counted on the trace's clock, which starts after the wrapper's. */
static struct remaining_time
remaining_of(const struct model *model, const struct sighting *sighting, struct question question) {
    if (known(sighting->ranks_seen)) {
        struct question by_trace = question;

        by_trace.elapsed_s = sighting->traced.measures.duration_s;
        struct remaining_time remaining =
            model_remaining_time(model, &by_trace, &sighting->traced.progress);
        if (remaining.basis == REMAINING_PROGRESS || by_trace.elapsed_s == question.elapsed_s)
            return remaining;
    }
    return model_remaining_time(model, &question, &(struct progress){0});
}

static void write_phases(struct writer *result, const struct run *so_far) {
    size_t count = result->out->length < MAX_BYTES_WITH_PHASES ? so_far->n_phases : 0;

    writer_begin_array(result, "phases");
    for (size_t i = 0; i < count; i++) {
        const struct phase *phase = &so_far->phases[i];

        writer_begin_object(result, NULL);
        writer_string(result, "name", phase->name);
        writer_number(result, "duration_s", phase->measures.duration_s);
        writer_number(result, "mpi_s", phase->measures.mpi_s);
        writer_number(result, "sent_bytes", phase->measures.sent_bytes);
        writer_number(result, "received_bytes", phase->measures.received_bytes);
        writer_end_object(result);
    }
    writer_end_array(result);
}

static void write_job(struct writer *result, const struct model *model, struct live_job *live,
                      const struct supervised_job *supervised, double confidence) {
    CLEANUP(sighting_done) struct sighting job;

    sight(&job, live, supervised);
    if (!job.params)
        return;

    struct question question = question_about(model, &job);
    question.confidence = confidence;
    struct remaining_time remaining = remaining_of(model, &job, question);

    writer_begin_object(result, NULL);
    writer_string(result, "id", json_text(job.params, "id"));
    writer_string(result, "task", question.task);
    writer_string(result, "user", question.user);
    writer_string(result, "node", json_text(job.params, "node"));
    writer_number(result, "size", question.job_request.size);
    writer_number(result, "ranks", job.ranks);
    writer_number(result, "ranks_seen", job.ranks_seen);
    writer_number(result, "elapsed_s", question.elapsed_s);
    writer_number(result, "silent_s", system_uptime_s() - job.heard_at_s);
    writer_string(result, "basis", basis_names[remaining.basis]);
    writer_number(result, "share_done", remaining.share_done);
    writer_number(result, "remaining_s", remaining.remaining_s);
    writer_number(result, "remaining_bound_s", remaining.remaining_bound_s);
    writer_number(result, "confidence", confidence);
    write_phases(result, job.reported.n_phases > 0 ? &job.reported : &job.traced);
    writer_end_object(result);
}

/* A job that has been recorded is over, whoever is still sending its files. */
static bool is_streaming(const struct model *model, const struct live_job *job) {
    const char *id = json_text(job->params, "id");

    return job->streams > 0 && !(id && model_has_phases(model, json_word(job->params, "task"), id));
}

static bool is_asked_for(const struct request *request, const struct listing *asked,
                         const json_t *params) {
    return trust_may_see_job(request->config, &request->caller, params) &&
           (!asked->task || strcmp(asked->task, json_word(params, "task")) == 0);
}

static void list_supervised(struct request *request, const struct listing *asked,
                            struct index_entry *entry) {
    const struct supervised_job *job = CONTAINER_OF(entry, struct supervised_job, entry);

    if (!job->report || !is_asked_for(request, asked, job->report))
        return;

    struct index_entry *traced = index_find(&request->service->live.jobs, entry->name);
    write_job(&request->result, request->model,
              traced ? CONTAINER_OF(traced, struct live_job, entry) : NULL, job, asked->confidence);
}

static void list_live(struct request *request, const struct listing *asked,
                      struct index_entry *entry) {
    struct live_job *job = CONTAINER_OF(entry, struct live_job, entry);

    if (!is_asked_for(request, asked, job->params) || !is_streaming(request->model, job))
        return;

    const struct supervised_job *supervised =
        supervised_find(&request->service->supervised, job->params);
    if (!supervised || !(supervised->report || known(supervised->ended_after_s)))
        write_job(&request->result, request->model, job, NULL, asked->confidence);
}

struct listing_work {
    struct sliced_work work;
    size_t table;
    char *after; /* the key of the last job listed from it, or NULL */
};

static void listing_work_done(struct sliced_work *work) {
    free(((struct listing_work *)work)->after);
}

int method_jobs(struct request *request) {
    const struct {
        const struct index *jobs;
        void (*list)(struct request *, const struct listing *, struct index_entry *);
    } tables[] = {{&request->service->supervised.jobs, list_supervised},
                  {&request->service->live.jobs, list_live}};
    struct listing asked = {.confidence = DEFAULT_CONFIDENCE};

    int r = FIELDS_DECODE(request->params, &request->error, {listing_fields, &asked});
    if (r < 0 || (r = confidence_check(asked.confidence, &request->error)) < 0)
        return r;

    struct listing_work *own = (struct listing_work *)request->work;
    if (!own) {
        own = request_begin_work(request, sizeof *own, listing_work_done);
        writer_begin_array(&request->result, "jobs");
    }

    for (; own->table < ELEMENTS(tables); own->table++) {
        const struct index *jobs = tables[own->table].jobs;
        CLEANUP(freep) char *after = TAKE(own->after);

        for (struct index_entry *entry = index_next(jobs, after ? after : ""); entry;
             entry = index_next(jobs, entry->name)) {
            tables[own->table].list(request, &asked, entry);
            if (request_turn_is_over(request)) {
                own->after = xstrdup(entry->name);
                return REQUEST_PAUSED;
            }
        }
    }
    writer_end_array(&request->result);
    return 0;
}
