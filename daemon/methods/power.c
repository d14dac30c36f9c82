/* What a node draws: `power`, `power.get` and `power.observe`. */
#include "common/wire/answers.h"
#include "common/wire/measured-curve.h"
#include "daemon/methods/method.h"

static const struct field node_field[] = {{"node", 0, UNIT_JSON}, {0}};

static void write_basis(struct writer *result, const struct power_curve *curve) {
    writer_string(result, "basis", power_basis_name(curve->basis));
    if (curve->scope != POWER_OF_NODE)
        writer_string(result, "scope", power_scope_names[curve->scope]);
}

/* A cap is a share of the node's own clock. */
static int find_target(struct request *request, json_t *node, double mhz, struct target *target) {
    int r = request_require_target(request, "node", node, target);

    if (r == 0 && known(mhz) && !known(target->class->spec.mhz))
        return error_set(&request->error, -EINVAL,
                         "mhz needs the node's own clock; declare that with node.set");
    return r;
}

int method_power(struct request *request) {
    double load = UNKNOWN, mhz = UNKNOWN;
    json_t *node = NULL;
    struct target target;

    int r = FIELDS_DECODE(request->params, &request->error, {node_field, &node},
                          {load_field, &load}, {clock_field, &mhz});
    if (r < 0)
        return r;
    if (!known(load))
        return field_missing(&request->error, "load");

    r = find_target(request, node, mhz, &target);
    if (r < 0)
        return r;

    writer_number(&request->result, "power_w", class_power_w(target.class, load, mhz, 0));
    write_basis(&request->result, &target.class->power);
    return 0;
}

static void write_curve(struct writer *result, const struct node_class *class, double mhz) {
    if (class->power.basis == POWER_NONE) {
        writer_json(result, "curve_w", NULL);
        return;
    }

    writer_begin_array(result, "curve_w");
    for (size_t knot = 0; knot < POWER_KNOTS; knot++)
        writer_number(result, NULL,
                      known(mhz) ? class_power_w(class, (double)knot / (POWER_KNOTS - 1), mhz, 0)
                                 : class->power.watts[knot]);
    writer_end_array(result);
}

int method_power_get(struct request *request) {
    struct writer *result = &request->result;
    double mhz = UNKNOWN;
    json_t *node = NULL;
    struct target target;

    int r =
        FIELDS_DECODE(request->params, &request->error, {node_field, &node}, {clock_field, &mhz});
    if (r >= 0)
        r = find_target(request, node, mhz, &target);
    if (r < 0)
        return r;

    writer_string(result, "class", target.class->entry.name);
    write_basis(result, &target.class->power);
    write_curve(result, target.class, mhz);
    if (known(class_gpu_w(target.class)))
        writer_number(result, "gpu_w", class_gpu_w(target.class));
    writer_begin_object(result, "readings");
    for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++)
        if (target.class->power_filters[scope]) {
            struct measured_curve curve = power_filter_curve(target.class->power_filters[scope]);

            writer_begin_object(result, power_scope_names[scope]);
            measured_curve_encode(result, &curve);
            writer_end_object(result);
        }
    writer_end_object(result);
    return 0;
}

int method_power_observe(struct request *request) {
    return change_new(CHANGE_POWER_OBSERVE, request->params, &request->change, &request->error);
}
