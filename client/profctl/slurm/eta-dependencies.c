#include "client/profctl/slurm/eta-dependencies.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/base/intmap.h"

/* Each task of one array may wait for each of another. */
#define MOST_LINKS 4000000

struct linker {
    struct queue_forecast *forecast;
    struct intmap places;  /* from 1, by the hash of an id. That of an array gives its last task */
    size_t *earlier_tasks; /* of the same array, from 1 */
    size_t n_links;
};

static void linker_done(struct linker *linker) {
    intmap_done(&linker->places);
    free(linker->earlier_tasks);
}

static void index_jobs(struct linker *linker, const struct squeue *squeue) {
    linker->earlier_tasks = xcalloc(squeue->count + 1, sizeof *linker->earlier_tasks);
    for (size_t i = 0; i < squeue->count; i++) {
        const struct squeue_job *job = &squeue->jobs[i];
        uint64_t array = hash_of_string(job->cells[SQUEUE_ARRAY_ID]);

        if (strchr(job->cells[SQUEUE_ID], '_')) {
            linker->earlier_tasks[i] = intmap_get(&linker->places, array);
            intmap_put(&linker->places, array, i + 1);
        }
        intmap_put(&linker->places, hash_of_string(job->cells[SQUEUE_ID]), i + 1);
    }
}

/* Of such as "afterok:12(unfulfilled)", "afterany:12_3" or "afterok:12_*". squeue leaves out those
 * that are fulfilled. Returns whether it could be followed. */
static bool link_item(struct linker *linker, size_t waiter, char *item) {
    const char *kind = strsep(&item, ":");

    if (!item || (strcmp(kind, "afterok") != 0 && strcmp(kind, "afterany") != 0))
        return false;

    item[strcspn(item, "(")] = '\0';
    char *all_tasks = strstr(item, "_*");
    if (all_tasks)
        *all_tasks = '\0';

    size_t place = intmap_get(&linker->places, hash_of_string(item));
    if (place == 0)
        return false;
    for (; place > 0; place = strchr(item, '_') ? 0 : linker->earlier_tasks[place - 1]) {
        if (linker->n_links++ >= MOST_LINKS)
            return false;
        queue_forecast_add_dependency(linker->forecast, waiter, place - 1);
    }
    return true;
}

static bool link_job(struct linker *linker, size_t waiter, const char *dependency) {
    CLEANUP(freep) char *items = xstrdup(dependency);

    /* With a question mark, any one of them is enough. */
    if (strchr(items, '?'))
        return false;
    for (char *rest = items, *item; (item = strsep(&rest, ","));)
        if (!link_item(linker, waiter, item))
            return false;
    return true;
}

/* With N at a time, each task is taken to wait for the Nth before it. */
static void link_throttled(struct linker *linker, const struct squeue *squeue, uint64_t array,
                           uint64_t most) {
    size_t task = intmap_get(&linker->places, array), awaited = task;

    for (uint64_t i = 0; i < most && awaited > 0; i++)
        awaited = linker->earlier_tasks[awaited - 1];
    while (awaited > 0) {
        if (squeue_is_waiting(&squeue->jobs[task - 1]))
            queue_forecast_add_dependency(linker->forecast, task - 1, awaited - 1);
        task = linker->earlier_tasks[task - 1];
        awaited = linker->earlier_tasks[awaited - 1];
    }
}

void eta_add_dependencies(struct queue_forecast *forecast, const struct squeue *squeue) {
    CLEANUP(linker_done) struct linker linker = {forecast};
    size_t slot = 0;

    index_jobs(&linker, squeue);
    for (uint64_t array, most; (most = intmap_next(&squeue->throttles, &slot, &array));)
        link_throttled(&linker, squeue, array, most);
    for (size_t i = 0; i < squeue->count; i++) {
        const char *dependency = squeue->jobs[i].cells[SQUEUE_DEPENDENCY];

        if (squeue_is_waiting(&squeue->jobs[i]) && *dependency && !link_job(&linker, i, dependency))
            forecast->jobs[i].eligible_at = INFINITY;
    }
}
