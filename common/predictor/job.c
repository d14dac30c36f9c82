#include "common/predictor/job.h"

/* An imagined node is the one that it is like, unless it differs in what sets the task's pace. */
static bool runs_as_original(const struct task *task, const struct question *question) {
    const struct node_class *class = question->class, *like = question->like;

    if (!task || !like || task->ring.count == 0)
        return false;
    return sample_used_gpus(task->ring.samples[task->ring.count - 1]) ||
           (class_slowdown(like, class) == 1 && class_link_slowdown(like, class) == 1);
}

static bool has_run_with_and_without_gpus(const struct task *task) {
    if (!task || !learned_of(task)->series[QUANTITY_TIME].has_gpu_runs)
        return false;
    for (size_t i = task->ring.count; i-- > 0;)
        if (sample_gpus(task->ring.samples[i]) == 0)
            return true;
    return false;
}

static struct run_context context_of_question(const struct task *task,
                                              const struct question *question) {
    struct run_context context = run_context_of(&question->job_request, question->class);

    if (!known(context.gpus) && context.class && spec_gpus(&context.class->spec) == 0 &&
        has_run_with_and_without_gpus(task))
        context.gpus = 0;
    if (runs_as_original(task, question))
        context.class = question->like;
    return context;
}

struct job job_of_question(const struct task *task, const struct task_name *name,
                           const struct question *question) {
    return (struct job){
        .name = name,
        .context = context_of_question(task, question),
        .kind = job_kind(name, &question->job_request),
        .script_key = question->script_key,
        .keys = submission_keys_of(&question->submission),
        .submitted_at = question->submission.submitted_at,
        .known_until = UNKNOWN,
    };
}

struct job job_of_sample(const struct sample *sample) {
    return (struct job){
        .name = sample->name,
        .context = sample_context(sample),
        .kind = sample->kind,
        .script_key = sample_script_key(sample),
        .keys = sample->keys,
        .submitted_at = sample->submitted_at,
        .known_until = sample->submitted_at,
    };
}
