/* What other GPUs would gain a task, by the tasks most like it that have run on both.
 *
 * Tasks differ so much in this that no class has one speed. So the site keeps a table of the times
 * that its latest GPU tasks took for equal work on each class. */
#pragma once

#include "common/predictor/learned.h"

/* The logarithm of the time that one piece of work takes on each class. */
struct gpu_times {
    size_t count;
    struct gpu_time {
        struct node_class *class;
        double log_s;
    } items[GPU_TABLE_CLASSES];
};

/* The sample has used GPUs, and is about to join its task or has just done so. */
void gpu_table_learn(struct predictor *predictor, struct task *task, const struct sample *sample,
                     struct puller puller);

struct gpu_conversion {
    struct gpu_times own;
    double log_s;    /* on the class that was asked about; UNKNOWN if nothing compares them */
    double variance; /* of that */
};

/* Returns false unless the task has run on GPUs, and none of the runs most like the job was on its
 * class. */
bool gpu_conversion_find(struct gpu_conversion *conversion, const struct evidence *evidence,
                         const struct run_context *job);

/* The factor on the time of one of the task's GPU runs on that class. May be UNKNOWN. */
double gpu_conversion_factor(const struct gpu_conversion *conversion,
                             const struct node_class *class);

void serialize_gpu_table(struct serializer *serializer, struct gpu_table **table, class_linker link,
                         void *context);
