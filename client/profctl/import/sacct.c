/* What `sacct --parsable` prints: a row for each attempt of a job, followed by its steps. */
#include "client/profctl/import/attempts.h"
#include "client/profctl/import/derived.h"
#include "client/profctl/import/node-energy.h"
#include "client/profctl/import/sacct-job.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "client/support/slurm/annotation.h"
#include "client/support/slurm/site.h"
#include "client/support/slurm/task-name.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/records/hostlist.h"

#include <stdlib.h>

#define OWNER_PREFIX "{user}/"

struct accounts {
    struct import_file *import;
    char *site_pattern;
    const char *pattern; /* within that, for these columns; NULL if --set names the task */
    struct sacct_table table;
    size_t named_jobs, commented_jobs;
    size_t jobs_without_peak;
    const char *lacking_column; /* for the last of those */
    bool has_ids_of_parts;      /* of arrays or heterogeneous jobs, for want of JobIDRaw */
    json_t *first_gpu_starts;   /* by cluster */

    /* The job whose steps are being read. It has no record if it is left out. */
    struct buffer job_id, node_list;
    struct sacct_job job;
    struct row row;
    char *former_task; /* the row's */
};

static void accounts_done(struct accounts *accounts) {
    free(accounts->site_pattern);
    free(accounts->former_task);
    sacct_table_done(&accounts->table);
    buffer_done(&accounts->job_id);
    buffer_done(&accounts->node_list);
    sacct_job_done(&accounts->job);
    json_decref(accounts->row.record);
    json_decref(accounts->first_gpu_starts);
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

static const char *constant(const struct accounts *accounts, const char *field) {
    return json_text(accounts->import->settings->mapping.constants[RECORD_RUN], field);
}

static int choose_pattern(struct accounts *accounts, struct error *error) {
    const bool *has = accounts->table.has;
    bool knows_user = has[SACCT_USER] || has[SACCT_UID] || constant(accounts, "user");

    accounts->pattern = accounts->site_pattern;
    /* As when people list their own jobs. */
    if (!knows_user && strncmp(accounts->pattern, OWNER_PREFIX, strlen(OWNER_PREFIX)) == 0)
        accounts->pattern += strlen(OWNER_PREFIX);

    for (enum job_label label = 0; accounts->pattern && label < N_JOB_LABELS; label++) {
        if (!template_uses(accounts->pattern, label) ||
            (label == LABEL_USER ? knows_user : has[label_columns[label]]))
            continue;
        if (!constant(accounts, "task"))
            return refuse_lack(error, label_columns[label]);
        accounts->pattern = NULL;
    }
    accounts->table.needs_comment =
        accounts->pattern && template_uses(accounts->pattern, LABEL_COMMENT);
    return 0;
}

static void warn_of_gaps(const struct accounts *accounts) {
    const struct import_file *import = accounts->import;
    const bool *has = accounts->table.has;

    if (!has[SACCT_STATE])
        complain("%s: without the column State, jobs that were cut short pass for whole ones",
                 import->path);
    if (!has[SACCT_USER] && !constant(accounts, "user") &&
        template_uses(accounts->site_pattern, LABEL_USER))
        complain("%s: without the column User or --set user=NAME, tasks are not named as the "
                 "submit hook names them",
                 import->path);
    if (!has[SACCT_CLUSTER] && !import->settings->cluster && import->is_stored)
        complain("%s: without the column Cluster or --cluster, 'profctl slurm sync' would record "
                 "these jobs again",
                 import->path);
}

static int take_header(struct accounts *accounts, struct error *error) {
    struct source *source = &accounts->import->source;
    const bool *has = accounts->table.has;

    sacct_table_take_header(&accounts->table, source_peek(source, 0)->text);
    source_skip(source, 1);

    const struct line *rule = source_peek(source, 0);
    if (rule && rule->text && strncmp(rule->text, "--", 2) == 0 &&
        *accounts->table.delimiter == ' ')
        return sacct_refuse(error, "this is sacct's fixed-width table, which cuts names short");
    if (!has[SACCT_ID] && !has[SACCT_ID_RAW])
        return refuse_lack(error, SACCT_ID);
    if (!has[SACCT_ELAPSED] && !has[SACCT_ELAPSED_RAW] && !(has[SACCT_START] && has[SACCT_END]))
        return refuse_lack(error, SACCT_ELAPSED);
    return choose_pattern(accounts, error);
}

static void warn_of_losses(const struct accounts *accounts) {
    const struct import_file *import = accounts->import;

    if (accounts->named_jobs > 0 && accounts->commented_jobs == 0 && accounts->pattern &&
        template_uses(accounts->pattern, LABEL_COMMENT))
        complain("%s: no job has a comment, so names stand in; Slurm keeps comments only with "
                 "AccountingStoreFlags=job_comment",
                 import->path);
    if (accounts->jobs_without_peak > 0)
        complain("%s: without the column %s, the memory of %s is unknown", import->path,
                 accounts->lacking_column,
                 format_count((double)accounts->jobs_without_peak, "job").text);
    if (accounts->has_ids_of_parts && import->is_stored)
        complain("%s: without the column JobIDRaw, 'profctl slurm sync' would record the tasks of "
                 "arrays again",
                 import->path);
}

/* A 31/01/2026 further down tells how to read a 01/02/2026. */
static void survey_dates(struct accounts *accounts) {
    struct import_file *import = accounts->import;
    struct sacct_table *table = &accounts->table;
    struct sacct_entry entry;
    struct error ignored;

    import->spelling.usual_mark = '.';
    import->spelling.settled |= SPELT_LOCAL_TIME;
    for (size_t ahead = 0; source_is_in_head(&import->source, ahead); ahead += table->lines)
        if (sacct_table_read(table, &import->source, ahead, &ignored) == SACCT_ROW)
            sacct_entry_parse(table, &import->spelling, &entry, &ignored);
    spelling_settle(&import->spelling);
}

static void offer_text(json_t *record, const char *field, const char *text) {
    if (text && *text && text_is_utf8(text))
        json_put_text(record, field, text);
}

/* Slurm keeps the hook's note of a rule also where it keeps no comments. */
static void put_task(struct accounts *accounts, const char *labels[static N_JOB_LABELS],
                     const char *noted_rule, json_t *record) {
    const char *comment = *labels[LABEL_COMMENT] ? labels[LABEL_COMMENT] : noted_rule;
    CLEANUP(freep) char *rule = job_rule(labels[LABEL_NAME], comment);
    CLEANUP(freep) char *by_name = template_fill(accounts->pattern, labels);

    labels[LABEL_RULE] = rule;
    CLEANUP(freep) char *task = template_fill(accounts->pattern, labels);
    labels[LABEL_RULE] = labels[LABEL_NAME];

    offer_text(record, "task", task);
    if (strcmp(task, by_name) != 0)
        accounts->former_task = TAKE(by_name);
}

static void put_names(struct accounts *accounts, const char *noted_rule, json_t *record) {
    const char *const *cells = accounts->table.cells;
    const char *labels[N_JOB_LABELS];
    CLEANUP(hostlist_done) struct hostlist nodes = {0};
    struct error ignored;

    for (enum job_label label = 0; label < N_JOB_LABELS; label++)
        labels[label] = cells[label_columns[label]];
    if (!*labels[LABEL_USER])
        labels[LABEL_USER] =
            constant(accounts, "user") ? constant(accounts, "user") : cells[SACCT_UID];
    accounts->named_jobs++;
    accounts->commented_jobs += *labels[LABEL_COMMENT] != '\0';

    if (accounts->pattern)
        put_task(accounts, labels, noted_rule, record);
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

static const char *id_of_row(const struct sacct_table *table) {
    return table->cells[table->has[SACCT_ID_RAW] ? SACCT_ID_RAW : SACCT_ID];
}

static void put_id(struct accounts *accounts, json_t *record) {
    const char *cluster = accounts->table.cells[SACCT_CLUSTER];
    const char *chosen = accounts->import->settings->cluster;
    CLEANUP(buffer_done) struct buffer id = {0};

    buffer_append_string(&id, "slurm:");
    text_escape(&id, !*cluster && chosen ? chosen : cluster);
    buffer_printf(&id, ":%s", id_of_row(&accounts->table));
    accounts->job.start = attempts_identify(&accounts->import->carryover->attempts,
                                            &accounts->job.entry, json_word(record, "task"), &id);
    accounts->has_ids_of_parts |= strpbrk(id_of_row(&accounts->table), "_+") != NULL;
    json_put_text(record, "id", buffer_string(&id));
}

/* Slurm lists GPUs only with AccountingStorageTRES=gres/gpu. So a job without any is known to have
 * had none only if it started after one that has some. */
static void settle_gpus(struct accounts *accounts) {
    struct sacct_entry *entry = &accounts->job.entry;
    const char *cluster = accounts->table.cells[SACCT_CLUSTER];
    double of_sync = accounts->import->settings->first_gpu_start;
    double first_start =
        fmin(json_figure(accounts->first_gpu_starts, cluster), of_sync > 0 ? of_sync : UNKNOWN);
    double started_at = known_or(entry->started_at, 0);

    if (entry->gpus > 0)
        json_object_set_new_nocheck(accounts->first_gpu_starts, cluster,
                                    json_real(fmin(first_start, started_at)));
    else if (started_at >= first_start && *accounts->table.cells[SACCT_ALLOC_TRES])
        entry->gpus = 0;
}

static int begin_job(struct accounts *accounts, size_t line, struct error *error) {
    struct import_file *import = accounts->import;
    const struct sacct_entry *entry = &accounts->job.entry;

    int r = sacct_entry_parse(&accounts->table, &import->spelling, &accounts->job.entry, error);
    if (r < 0)
        return r;
    if (entry->state == STATE_UNFINISHED)
        return import_pass_over(import, line, "the job has not ended");
    if (entry->never_started || entry->state == STATE_REVOKED)
        return import_pass_over(import, line, "the job never started");
    settle_gpus(accounts);

    struct annotation annotation = annotation_parse(accounts->table.cells[SACCT_ADMIN_COMMENT]);
    json_auto_t *record = must(json_object());
    json_put_text(record, "recorded_by", "scheduler");
    put_names(accounts, annotation.rule, record);
    put_submission(accounts->table.cells, record);
    put_annotation(&annotation, entry, record);
    put_id(accounts, record);
    if (entry->state == STATE_RESIZED)
        return import_pass_over(import, line, "the job went on with another size");
    accounts->row = ROW(RECORD_RUN, TAKE(record), line);
    buffer_append_string(&accounts->node_list, accounts->table.cells[SACCT_NODE_LIST]);
    accounts->row.former_task = accounts->former_task;
    return 0;
}

static int end_job(struct accounts *accounts, struct error *error) {
    int r = 0;

    if (accounts->row.record) {
        const char *lack = sacct_memory_lack(&accounts->job.memory, &accounts->job.entry);

        if (lack) {
            accounts->lacking_column = lack;
            accounts->jobs_without_peak++;
        }
        sacct_job_to_row(&accounts->job, &accounts->row);
        r = node_energy_offer(
            accounts->import, accounts->row.record, buffer_string(&accounts->node_list),
            sacct_power_node_energy_j(&accounts->job.power, &accounts->job.entry), error);
        if (r == 0)
            r = import_emit(accounts->import, &accounts->row, error);
    }
    json_decref(TAKE(accounts->row.record));
    free(TAKE(accounts->former_task));
    sacct_job_done(&accounts->job);
    accounts->job_id.length = accounts->node_list.length = 0;
    return r;
}

static int take_step(struct accounts *accounts, size_t line, struct error *error) {
    const char *id = id_of_row(&accounts->table), *name = strchr(id, '.') + 1;
    struct sacct_entry step;

    if ((size_t)(name - 1 - id) != accounts->job_id.length ||
        strncmp(id, buffer_string(&accounts->job_id), accounts->job_id.length) != 0)
        return import_pass_over(accounts->import, line, "the step does not follow its job");
    if (!accounts->row.record)
        return 0;

    int r = sacct_entry_parse(&accounts->table, &accounts->import->spelling, &step, error);
    if (r == 0)
        sacct_job_add_step(&accounts->job, name, &step);
    return r;
}

/* Fails only if the reading has to stop. */
static int take_row(struct accounts *accounts, size_t line, struct error *error) {
    const char *id = id_of_row(&accounts->table);
    int r;

    if (!cell_has_form(id, FORM_ID))
        r = error_set(error, -EINVAL, "\"%.60s\" is not a job's id", id);
    else if (strchr(id, '.') && !strchr(id, '['))
        r = take_step(accounts, line, error);
    else if ((r = end_job(accounts, error)) < 0)
        return r;
    else {
        buffer_append_string(&accounts->job_id, id);
        r = begin_job(accounts, line, error);
    }
    if (r < 0)
        import_reject(accounts->import, line, error);
    return 0;
}

static int take_next(struct accounts *accounts, size_t line, struct error *error) {
    struct source *source = &accounts->import->source;

    int r = sacct_table_read(&accounts->table, source, 0, error);
    if (r == SACCT_HEADER)
        return (r = end_job(accounts, error)) < 0 ? r : take_header(accounts, error);

    source_skip(source, accounts->table.lines);
    if (r < 0)
        import_reject(accounts->import, line, error);
    return r == SACCT_ROW ? take_row(accounts, line, error) : 0;
}

bool sacct_is_header(const char *line) {
    CLEANUP(sacct_table_done) struct sacct_table table = {0};

    return sacct_table_take_header(&table, line);
}

int read_sacct(struct import_file *import, struct error *error) {
    CLEANUP(accounts_done)
    struct accounts accounts = {import, .first_gpu_starts = must(json_object())};

    int r = site_template(import->settings->task_template, &accounts.site_pattern, error);
    if (r < 0 || (r = take_header(&accounts, error)) < 0)
        return r;

    warn_of_gaps(&accounts);
    survey_dates(&accounts);
    for (const struct line *line; r == 0 && (line = source_peek(&import->source, 0));)
        r = take_next(&accounts, line->number, error);

    if (r == 0)
        r = end_job(&accounts, error);
    warn_of_losses(&accounts);
    node_energy_warn(import);
    return r;
}
