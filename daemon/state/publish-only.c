#include "daemon/state/publish-only.h"

static const char *refusal_of_record(const struct change *change) {
    if (change_is_correction(change))
        return "a publish-only node may not correct a run";
    /* That record overrules all others of its run. */
    if (strcmp(json_word(change->body, "recorded_by"), "scheduler") == 0)
        return "a publish-only node may not send a scheduler's record";
    return NULL;
}

static const char *refusal_of_description(const struct hostlist *names, const char *node) {
    HOSTLIST_FOREACH (name, names)
        if (strcmp(name, node) != 0)
            return "a publish-only node may describe only itself";
    return NULL;
}

const char *publish_only_refusal(const struct change *change, const char *node) {
    /* The settings are the origin's own, and weigh only its runs. */
    static const char *const harmless[] = {CHANGE_POWER_OBSERVE, CHANGE_NODE_USE, CHANGE_SETTINGS,
                                           CHANGE_VOID};

    if (change_is(change, CHANGE_OBSERVE) || change_is(change, CHANGE_JOB_PART))
        return refusal_of_record(change);
    if (change_is(change, CHANGE_NODE_SET))
        return refusal_of_description(&change->nodes.names, node);
    for (size_t i = 0; i < ELEMENTS(harmless); i++)
        if (change_is(change, harmless[i]))
            return NULL;
    return change->kind->deletes ? REFUSAL_OF_DELETION
                                 : "a publish-only node may not send that kind of event";
}

/* Joining a class with figures of one's own is what every probe does, and no news. */
const char *publish_only_class_refusal(const struct fleet *fleet, const char *name,
                                       const struct node_update *update) {
    const struct node *node = fleet_find_node(fleet, name);

    if (!node || node->class->n_nodes == 1 ||
        (update->class && strcmp(update->class, node->class->entry.name) != 0))
        return NULL;

    union spec asked = spec_overlay(&node->class->spec, &update->spec);
    return spec_equal(&asked, &node->class->spec)
               ? NULL
               : "a publish-only node may not change a class that has other nodes";
}

/* An old run on a class's name would make a node of that name, and change the class. */
bool publish_only_may_make_node(const struct log_event *event, const char *node) {
    const char *sender = origin_node(event->origin);

    return !sender || !node || strcmp(sender, node) == 0;
}

/* An event from the future would outlast deletions, and overrule an admin's changes. A description
 * from the past would make its node the first of any class, and so set that class's figures. */
void publish_only_bound_times(struct log_event *event, json_t *body, double published_at) {
    bool is_description = strcmp(event->kind, CHANGE_NODE_SET) == 0;
    double least = is_description ? (double)stamp_of_time(published_at - CLOCK_SLACK_S) : 0;
    double most = (double)stamp_of_time(published_at + CLOCK_SLACK_S);

    event->at = fmin(event->at, published_at + CLOCK_SLACK_S);

    double stamp = json_figure(body, "stamp");
    if (!(stamp > 0))
        stamp = (double)stamp_of_time(event->at);
    if (stamp < least || stamp > most)
        json_put(body, "stamp", json_integer((json_int_t)clamp(stamp, least, most)));
}
