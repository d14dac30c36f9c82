/* Declaring nodes and looking at them: `node.*`. */
#include "common/base/alloc.h"
#include "common/wire/answers.h"
#include "daemon/methods/method.h"

/* One end of the power range has to fit the other, which the node may have from before. */
static int check_against_stored(struct request *request, const struct node_record *nodes) {
    const union spec *changes = &nodes->update.spec;

    if (known(changes->idle_w) == known(changes->peak_w))
        return 0;
    if (!request->settled)
        return REQUEST_UNSETTLED;

    HOSTLIST_FOREACH (name, &nodes->names) {
        union spec spec = fleet_preview(&request->model->fleet, name, &nodes->update);

        int r = spec_check(&spec, &request->error);
        if (r < 0)
            return error_prefix(&request->error, r, "%s: ", name);
    }
    return 0;
}

static bool would_change(const struct fleet *fleet, const struct node_record *nodes) {
    HOSTLIST_FOREACH (name, &nodes->names)
        if (fleet_would_change(fleet, name, &nodes->update))
            return true;
    return false;
}

int method_node_set(struct request *request) {
    CLEANUP(change_freep) struct change *change = NULL;

    int r = change_new(CHANGE_NODE_SET, request->params, &change, &request->error);
    if (r == 0)
        r = check_against_stored(request, &change->nodes);
    if (r < 0)
        return r;

    request->change_is_moot =
        request->settled && !would_change(&request->model->fleet, &change->nodes);
    request->change = TAKE(change);
    return 0;
}

static int decode_name(struct request *request, const char **ret) {
    static const struct field name_field[] = {{"name", 0, UNIT_TEXT}, {0}};

    *ret = NULL;
    int r = FIELDS_DECODE(request->params, &request->error, {name_field, ret});
    return r == 0 && !*ret ? field_missing(&request->error, "name") : r;
}

static void write_class(struct writer *result, const struct node_class *class) {
    writer_string(result, "class", class->entry.name);
    writer_number(result, "class_nodes", (double)class->n_nodes);
    fields_encode(result, spec_fields, &class->spec);
    writer_string(result, "power_basis", power_basis_name(class->power.basis));
    writer_number(result, "learned_speed", class->speed);
}

static void write_node(struct writer *result, const struct index_entry *entry,
                       UNUSED void *context) {
    const struct node *node = CONTAINER_OF(entry, const struct node, entry);
    const struct buffer *partitions = &node->partitions;

    writer_string(result, "name", node->entry.name);
    writer_begin_array(result, "partitions");
    for (size_t at = 0; at < partitions->length; at += strlen(partitions->data + at) + 1)
        writer_string(result, NULL, partitions->data + at);
    writer_end_array(result);
    write_class(result, node->class);
}

int method_node_get(struct request *request) {
    const struct fleet *fleet = &request->model->fleet;
    struct target target;
    const char *name;

    int r = decode_name(request, &name);
    if (r < 0)
        return r;

    r = target_decode("name", json_member(request->params, "name"), fleet, &target,
                      &request->error);
    if (r < 0)
        return r;

    const struct node *node = fleet_find_node(fleet, name);
    if (node)
        write_node(&request->result, &node->entry, NULL);
    else
        write_class(&request->result, target.class);
    return 0;
}

int method_node_list(struct request *request) {
    return request_list(request, "nodes", &request->model->fleet.nodes, write_node, NULL);
}

static int find_nodes(struct request *request, const char *text, json_t *names) {
    const struct fleet *fleet = &request->model->fleet;
    CLEANUP(hostlist_done) struct hostlist list = {0};

    /* A run can create a node whose name reads as a hostlist, or as a bad one. */
    if (fleet_find_node(fleet, text)) {
        json_push(names, json_string(text));
        return 0;
    }

    int r = node_names_decode(text, &list, &request->error);
    if (r < 0)
        return r;
    HOSTLIST_FOREACH (name, &list) {
        if (!fleet_find_node(fleet, name))
            return error_set(&request->error, -ENOENT, "no node is named \"%s\"", name);
        json_push(names, json_string(name));
    }
    return 0;
}

int method_node_remove(struct request *request) {
    json_auto_t *body = must(json_pack("{s[]}", "names"));
    const char *text;

    if (!request->settled)
        return REQUEST_UNSETTLED;

    int r = decode_name(request, &text);
    if (r == 0)
        r = find_nodes(request, text, json_member(body, "names"));
    if (r < 0)
        return r;
    return change_new(CHANGE_NODE_REMOVE, body, &request->change, &request->error);
}
