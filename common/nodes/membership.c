#include "common/nodes/membership.h"

struct membership_change membership_decide(struct class_view from, struct class_view to,
                                           const union spec *changes) {
    bool was_alone_in_default = from.spec && from.has_node_name && from.n_nodes == 1;
    union spec spec;

    /* A node that was removed comes back blank; a named class remembers. */
    if (to.spec && (to.n_nodes > 0 || !to.has_node_name))
        spec = *to.spec;
    else
        spec_init(&spec);

    /* A node brings its figures to a new class, and to one that turns out to be its hardware. */
    if (changes && from.spec &&
        (!to.spec || (was_alone_in_default && spec_may_be_same_hardware(from.spec, to.spec))))
        spec = spec_overlay(from.spec, &spec);
    if (changes)
        spec = spec_overlay(&spec, changes);

    /* Runs stay with the hardware that they ran on. But a node that gets its first named class was
     * that hardware all along, unless the figures say otherwise, so then its runs come with it. */
    return (struct membership_change){
        spec,
        was_alone_in_default && !to.has_node_name && spec_may_be_same_hardware(from.spec, &spec),
    };
}
