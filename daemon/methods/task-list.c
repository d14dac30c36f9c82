/* Pages of the tasks that a caller may see, whether they are in memory or in the swap. */
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

/* Together a few milliseconds' work. A page that reaches either is short. */
#define PAGE_BYTES ((size_t)1 << 18)
#define VISITS_PER_PAGE (4 * LIMIT_PAGE)

/* Passes over each hidden user's tasks in one step. */
static const struct index_entry *next_resident(const struct request *request, const char *after) {
    const struct index *tasks = &request->model->tasks;
    const struct index_entry *entry = index_next(tasks, after);
    CLEANUP(buffer_done) struct buffer last = {0};

    while (entry && !trust_may_see(request->config, &request->caller, entry->name))
        entry = index_next(tasks, task_name_last_of_owner(entry->name, &last));
    return entry;
}

/* Returns whether more tasks may follow `merge->after`. */
static bool write_tasks(struct request *request, struct task_merge *merge, size_t limit,
                        task_writer write_members) {
    const struct index_entry *resident = next_resident(request, merge->after);
    struct writer *result = &request->result;
    size_t most_length = result->out->length + PAGE_BYTES;

    for (int visits = 0; visits < VISITS_PER_PAGE; visits++) {
        const char *previous = merge->after;
        const struct task *task = task_merge_next(merge, resident);

        if (!task)
            return merge->swap_has_more;
        if (&task->entry == resident)
            resident = next_resident(request, merge->after);
        if (task->runs == 0)
            continue;
        if (limit-- == 0 || result->out->length > most_length) {
            merge->after = previous;
            return true;
        }
        writer_begin_object(result, NULL);
        write_members(request, task);
        writer_end_object(result);
    }
    return true;
}

int request_list_tasks(struct request *request, task_writer write_members) {
    const struct transfer *scan = (struct transfer *)request->background;
    struct page_asked page;

    int r = request_decode_page(request, &page);
    if (r < 0)
        return r;

    if (model_has_swapped(request->model) &&
        !(scan && pager_scan_is_current(scan, request->model))) {
        bool sees_all = trust_sees_all(request->config, &request->caller);
        struct swap_range range = {page.after, sees_all ? NULL : request->caller.user,
                                   (size_t)page.limit};

        return request_await(request, pager_scan(request->service, range));
    }

    CLEANUP(task_merge_done) struct task_merge merge = {request->model, .after = page.after};
    if (scan && pager_scan_is_current(scan, request->model)) {
        merge.swapped = packed_tasks_in(&scan->tasks);
        merge.swap_has_more = scan->has_more;
    }

    writer_begin_array(&request->result, "tasks");
    bool has_more = write_tasks(request, &merge, (size_t)page.limit, write_members);
    writer_end_array(&request->result);
    writer_string(&request->result, "next", has_more ? merge.after : NULL);
    return 0;
}
