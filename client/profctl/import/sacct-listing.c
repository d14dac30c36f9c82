#include "client/profctl/import/sacct-listing.h"

#include <stdlib.h>

#include "client/profctl/import/derived.h"
#include "client/profctl/import/node-energy.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "client/support/slurm/annotation.h"
#include "client/support/slurm/site.h"
#include "client/support/slurm/task-name.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/records/hostlist.h"

#define OWNER_PREFIX "{user}/"

void sacct_listing_done(struct sacct_listing *listing) {
    free(listing->site_pattern);
    free(listing->former_task);
    buffer_done(&listing->job_id);
    buffer_done(&listing->node_list);
    sacct_job_done(&listing->job);
    json_decref(listing->row.record);
    json_decref(listing->first_gpu_starts);
}

int sacct_listing_init(struct sacct_listing *listing, struct import_file *import,
                       const struct sacct_row *input, struct error *error) {
    *listing = (struct sacct_listing){import, input, .first_gpu_starts = must(json_object())};
    return site_template(import->settings->task_template, &listing->site_pattern, error);
}

static const enum sacct_column label_columns[N_JOB_LABELS] = {
    [LABEL_USER] = SACCT_USER,           [LABEL_NAME] = SACCT_NAME,
    [LABEL_COMMENT] = SACCT_COMMENT,     [LABEL_ACCOUNT] = SACCT_ACCOUNT,
    [LABEL_PARTITION] = SACCT_PARTITION, [LABEL_RULE] = SACCT_NAME,
};

int sacct_refuse(struct error *error, const char *why) {
    return error_set(error, -EINVAL, "%s; use: %s", why, SACCT_COMMAND);
}

static int refuse_lack(struct error *error, enum sacct_column column) {
    CLEANUP(buffer_done) struct buffer why = {0};

    buffer_printf(&why, "this output of sacct lacks the column %s", sacct_column_name(column));
    return sacct_refuse(error, buffer_string(&why));
}

static const char *constant(const struct sacct_listing *listing, const char *field) {
    return json_text(listing->import->settings->mapping.constants[RECORD_RUN], field);
}

static int choose_pattern(struct sacct_listing *listing, struct error *error) {
    const bool *has = listing->input->has;
    bool knows_user = has[SACCT_USER] || has[SACCT_UID] || constant(listing, "user");

    listing->pattern = listing->site_pattern;
    /* As when people list their own jobs. */
    if (!knows_user && strncmp(listing->pattern, OWNER_PREFIX, strlen(OWNER_PREFIX)) == 0)
        listing->pattern += strlen(OWNER_PREFIX);

    for (enum job_label label = 0; listing->pattern && label < N_JOB_LABELS; label++) {
        if (!template_uses(listing->pattern, label) ||
            (label == LABEL_USER ? knows_user : has[label_columns[label]]))
            continue;
        if (!constant(listing, "task"))
            return refuse_lack(error, label_columns[label]);
        listing->pattern = NULL;
    }
    return 0;
}

int sacct_listing_take_columns(struct sacct_listing *listing, struct error *error) {
    const bool *has = listing->input->has;

    if (!has[SACCT_ID] && !has[SACCT_ID_RAW])
        return refuse_lack(error, SACCT_ID);
    if (!has[SACCT_ELAPSED] && !has[SACCT_ELAPSED_RAW] && !(has[SACCT_START] && has[SACCT_END]))
        return refuse_lack(error, SACCT_ELAPSED);
    return choose_pattern(listing, error);
}

bool sacct_listing_needs_comment(const struct sacct_listing *listing) {
    return listing->pattern && template_uses(listing->pattern, LABEL_COMMENT);
}

void sacct_listing_warn_of_gaps(const struct sacct_listing *listing) {
    const struct import_file *import = listing->import;
    const bool *has = listing->input->has;

    if (!has[SACCT_STATE])
        complain("%s: without the column State, jobs that were cut short pass for whole ones",
                 import->path);
    if (!has[SACCT_USER] && !constant(listing, "user") &&
        template_uses(listing->site_pattern, LABEL_USER))
        complain("%s: without the column User or --set user=NAME, tasks are not named as the "
                 "submit hook names them",
                 import->path);
    if (!has[SACCT_CLUSTER] && !import->settings->cluster && import->is_stored)
        complain("%s: without the column Cluster or --cluster, 'profctl slurm sync' would record "
                 "these jobs again",
                 import->path);
}

void sacct_listing_warn_of_losses(const struct sacct_listing *listing) {
    const struct import_file *import = listing->import;

    if (listing->named_jobs > 0 && listing->commented_jobs == 0 &&
        sacct_listing_needs_comment(listing))
        complain("%s: no job has a comment, so names stand in; Slurm keeps comments only with "
                 "AccountingStoreFlags=job_comment",
                 import->path);
    if (listing->jobs_without_peak > 0)
        complain("%s: without the column %s, the memory of %s is unknown", import->path,
                 listing->lacking_column,
                 format_count((double)listing->jobs_without_peak, "job").text);
    if (listing->has_ids_of_parts && import->is_stored)
        complain("%s: without the column JobIDRaw, 'profctl slurm sync' would record the tasks of "
                 "arrays again",
                 import->path);
    node_energy_warn(import);
}

static void offer_text(json_t *record, const char *field, const char *text) {
    if (text && *text && text_is_utf8(text))
        json_put_text(record, field, text);
}

/* Slurm keeps the hook's note of a rule also where it keeps no comments. */
static void put_task(struct sacct_listing *listing, const char *labels[static N_JOB_LABELS],
                     const char *noted_rule, json_t *record) {
    const char *comment = *labels[LABEL_COMMENT] ? labels[LABEL_COMMENT] : noted_rule;
    CLEANUP(freep) char *rule = job_rule(labels[LABEL_NAME], comment);
    CLEANUP(freep) char *by_name = template_fill(listing->pattern, labels);

    labels[LABEL_RULE] = rule;
    CLEANUP(freep) char *task = template_fill(listing->pattern, labels);
    labels[LABEL_RULE] = labels[LABEL_NAME];

    offer_text(record, "task", task);
    if (strcmp(task, by_name) != 0)
        listing->former_task = TAKE(by_name);
}

static void put_names(struct sacct_listing *listing, const char *noted_rule, json_t *record) {
    const char *const *cells = listing->input->cells;
    const char *labels[N_JOB_LABELS];
    CLEANUP(hostlist_done) struct hostlist nodes = {0};
    struct error ignored;

    for (enum job_label label = 0; label < N_JOB_LABELS; label++)
        labels[label] = cells[label_columns[label]];
    if (!*labels[LABEL_USER])
        labels[LABEL_USER] =
            constant(listing, "user") ? constant(listing, "user") : cells[SACCT_UID];
    listing->named_jobs++;
    listing->commented_jobs += *labels[LABEL_COMMENT] != '\0';

    if (listing->pattern)
        put_task(listing, labels, noted_rule, record);
    offer_text(record, "user", labels[LABEL_USER]);
    if (!sacct_means_unknown(cells[SACCT_NODE_LIST]) &&
        hostlist_expand(&nodes, cells[SACCT_NODE_LIST], &ignored) == 0)
        offer_text(record, "node", nodes.names.data);
}

/* A folder keeps its spaces. Without a slash at its start, an editor has padded the cell. */
static void put_submission(const char *const *cells, json_t *record) {
    CLEANUP(freep) char *folder = xstrdup(cells[SACCT_WORK_DIR]);

    submission_offer_text(record, "account", cells[SACCT_ACCOUNT]);
    submission_offer_text(record, "partition", cells[SACCT_PARTITION]);
    submission_offer_text(record, "work_dir", *folder == '/' ? folder : text_trim(folder));
}

static void put_annotation(const struct annotation *annotation, const struct sacct_entry *entry,
                           json_t *record) {
    record_offer_figure(record, "issued_bound_s", annotation->bound_s);
    record_offer_figure(record, "issued_bound_bytes", annotation->bound_bytes);
    record_offer_figure(record, "confidence", annotation->confidence);
    record_offer_figure(record, "requested_s", sacct_real_limit_s(annotation->requested_s));
    record_offer_figure(record, "gpus", known_or(entry->gpus, annotation->gpus));
    offer_text(record, "script_hash", annotation->script_hash);
}

static const char *id_of_row(const struct sacct_row *row) {
    return row->cells[row->has[SACCT_ID_RAW] ? SACCT_ID_RAW : SACCT_ID];
}

static void put_id(struct sacct_listing *listing, json_t *record) {
    const char *cluster = listing->input->cells[SACCT_CLUSTER];
    const char *chosen = listing->import->settings->cluster;
    CLEANUP(buffer_done) struct buffer id = {0};

    buffer_append_string(&id, "slurm:");
    text_escape(&id, !*cluster && chosen ? chosen : cluster);
    buffer_printf(&id, ":%s", id_of_row(listing->input));
    listing->job.start = attempts_identify(&listing->import->carryover->attempts,
                                           &listing->job.entry, json_word(record, "task"), &id);
    listing->has_ids_of_parts |= strpbrk(id_of_row(listing->input), "_+") != NULL;
    json_put_text(record, "id", buffer_string(&id));
}

/* Slurm lists GPUs only with AccountingStorageTRES=gres/gpu. So a job without any is known to have
 * had none only if it started after one that has some. */
static void settle_gpus(struct sacct_listing *listing) {
    struct sacct_entry *entry = &listing->job.entry;
    const char *cluster = listing->input->cells[SACCT_CLUSTER];
    double of_sync = listing->import->settings->first_gpu_start;
    double first_start =
        fmin(json_figure(listing->first_gpu_starts, cluster), of_sync > 0 ? of_sync : UNKNOWN);
    double started_at = known_or(entry->started_at, 0);

    if (entry->gpus > 0)
        json_object_set_new_nocheck(listing->first_gpu_starts, cluster,
                                    json_real(fmin(first_start, started_at)));
    else if (started_at >= first_start && *listing->input->cells[SACCT_ALLOC_TRES])
        entry->gpus = 0;
}

static int begin_job(struct sacct_listing *listing, size_t line, struct error *error) {
    struct import_file *import = listing->import;
    const struct sacct_entry *entry = &listing->job.entry;

    int r = sacct_entry_parse(listing->input, &import->spelling, &listing->job.entry, error);
    if (r < 0)
        return r;
    if (entry->state == STATE_UNFINISHED)
        return import_pass_over(import, line, "the job has not ended");
    if (entry->never_started || entry->state == STATE_REVOKED)
        return import_pass_over(import, line, "the job never started");
    settle_gpus(listing);

    struct annotation annotation = annotation_parse(listing->input->cells[SACCT_ADMIN_COMMENT]);
    json_auto_t *record = must(json_object());
    json_put_text(record, "recorded_by", "scheduler");
    put_names(listing, annotation.rule, record);
    put_submission(listing->input->cells, record);
    put_annotation(&annotation, entry, record);
    put_id(listing, record);
    if (entry->state == STATE_RESIZED)
        return import_pass_over(import, line, "the job went on with another size");
    listing->row = ROW(RECORD_RUN, TAKE(record), line);
    buffer_append_string(&listing->node_list, listing->input->cells[SACCT_NODE_LIST]);
    listing->row.former_task = listing->former_task;
    return 0;
}

int sacct_listing_end_job(struct sacct_listing *listing, struct error *error) {
    int r = 0;

    if (listing->row.record) {
        const char *lack = sacct_memory_lack(&listing->job.memory, &listing->job.entry);

        if (lack) {
            listing->lacking_column = lack;
            listing->jobs_without_peak++;
        }
        sacct_job_to_row(&listing->job, &listing->row);
        r = node_energy_offer(
            listing->import, listing->row.record, buffer_string(&listing->node_list),
            sacct_power_node_energy_j(&listing->job.power, &listing->job.entry), error);
        if (r == 0)
            r = import_emit(listing->import, &listing->row, error);
    }
    json_decref(TAKE(listing->row.record));
    free(TAKE(listing->former_task));
    sacct_job_done(&listing->job);
    listing->job_id.length = listing->node_list.length = 0;
    return r;
}

static int take_step(struct sacct_listing *listing, size_t line, struct error *error) {
    const char *id = id_of_row(listing->input), *name = strchr(id, '.') + 1;
    struct sacct_entry step;

    if ((size_t)(name - 1 - id) != listing->job_id.length ||
        strncmp(id, buffer_string(&listing->job_id), listing->job_id.length) != 0)
        return import_pass_over(listing->import, line, "the step does not follow its job");
    if (!listing->row.record)
        return 0;

    int r = sacct_entry_parse(listing->input, &listing->import->spelling, &step, error);
    if (r == 0)
        sacct_job_add_step(&listing->job, name, &step);
    return r;
}

int sacct_listing_take_row(struct sacct_listing *listing, size_t line, struct error *error) {
    const char *id = id_of_row(listing->input);
    int r;

    if (!cell_has_form(id, FORM_ID))
        r = error_set(error, -EINVAL, "\"%.60s\" is not a job's id", id);
    else if (strchr(id, '.') && !strchr(id, '['))
        r = take_step(listing, line, error);
    else if ((r = sacct_listing_end_job(listing, error)) < 0)
        return r;
    else {
        buffer_append_string(&listing->job_id, id);
        r = begin_job(listing, line, error);
    }
    if (r < 0)
        import_reject(listing->import, line, error);
    return 0;
}
