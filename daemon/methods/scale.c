/* How many should it ask for? `scale`. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/wire/scaling.h"
#include "daemon/methods/method.h"

struct scaling_work {
    struct sliced_work work;
    char *class_name; /* where no node was named; may be NULL */
    struct scaling scaling;
};

static void scaling_work_done(struct sliced_work *work) {
    free(((struct scaling_work *)work)->class_name);
}

static int compare_with_group(const void *name, const void *group) {
    return strcmp(name, ((const struct node_group *)group)->class_name);
}

/* A node that only runs have named is a class of its own, which says nothing. */
static bool is_selected(const struct node_class *class, const void *context) {
    const struct selection *selection = context;

    return selection->n_groups > 0 &&
           (known(class->spec.cores) || known(class->spec.memory_bytes)) &&
           bsearch(class->entry.name, selection->groups, selection->n_groups,
                   sizeof *selection->groups, compare_with_group);
}

/* The class on which the task runs most, or else the largest of the partition. */
static int choose_class(struct request *request, const struct question *question, char **ret) {
    const char *partition = question->submission.partition;
    struct selection *selection;

    int r = selections_find(request->selections, &request->model->fleet, partition, NULL,
                            &selection, &request->error);
    if (r < 0)
        return r;

    const struct node_class *usual =
        choices_class(request->model, question->task, is_selected, selection);
    const struct node_group *largest = selection->groups;
    for (size_t i = 1; i < selection->n_groups; i++)
        if (selection->groups[i].n_nodes > largest->n_nodes)
            largest = &selection->groups[i];

    *ret = usual ? xstrdup(usual->entry.name) : partition ? xstrdup(largest->class_name) : NULL;
    return 0;
}

int method_scale(struct request *request) {
    const struct fleet *fleet = &request->model->fleet;
    struct scale_query asked;
    struct question *question = &asked.query.question;
    bool begins = !request->work;

    int r = scale_query_decode(request->params, fleet, &asked, &request->error);
    if (r < 0)
        return r;
    request_prepare_question(request, question);

    struct scaling_work *own = begins ? request_begin_work(request, sizeof *own, scaling_work_done)
                                      : (struct scaling_work *)request->work;
    if (begins && !question->class && (r = choose_class(request, question, &own->class_name)) < 0)
        return r;
    if (own->class_name) {
        asked.query.target.name = own->class_name;
        question->class = fleet_find_any_class(fleet, own->class_name);
    }

    if (begins) {
        scaling_init(&own->scaling, request->model, question, asked.goals);
        own->work.bytes = sizeof *own;
    }
    while (scaling_advance(&own->scaling, request->model, question))
        if (request_turn_is_over(request))
            return REQUEST_PAUSED;
    scaling_encode(&request->result, &asked.query, &own->scaling);
    return 0;
}
