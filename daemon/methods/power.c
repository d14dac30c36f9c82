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

int method_power(struct request *request) {
    double load = UNKNOWN;
    json_t *node = NULL;
    struct target target;

    int r =
        FIELDS_DECODE(request->params, &request->error, {node_field, &node}, {load_field, &load});
    if (r < 0)
        return r;
    if (!known(load))
        return field_missing(&request->error, "load");

    r = request_require_target(request, "node", node, &target);
    if (r < 0)
        return r;

    writer_number(&request->result, "power_w", power_at(&target.class->power, load));
    write_basis(&request->result, &target.class->power);
    return 0;
}

static void write_curve(struct writer *result, const struct power_curve *curve) {
    if (curve->basis == POWER_NONE) {
        writer_json(result, "curve_w", NULL);
        return;
    }

    writer_begin_array(result, "curve_w");
    for (size_t knot = 0; knot < POWER_KNOTS; knot++)
        writer_number(result, NULL, curve->watts[knot]);
    writer_end_array(result);
}

int method_power_get(struct request *request) {
    struct writer *result = &request->result;
    json_t *node = NULL;
    struct target target;

    int r = FIELDS_DECODE(request->params, &request->error, {node_field, &node});
    if (r >= 0)
        r = request_require_target(request, "node", node, &target);
    if (r < 0)
        return r;

    writer_string(result, "class", target.class->entry.name);
    write_basis(result, &target.class->power);
    write_curve(result, &target.class->power);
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
