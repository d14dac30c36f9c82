/* `verify`: check the store on the disk. */
#include "common/base/alloc.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

struct check {
    struct background_task background;
    struct verification verification;
    struct damage_list listed;
};

static void list_damage(void *context, const struct damage *damage) {
    damage_list_add(context, damage);
}

static int check_store(struct background_task *background, struct store *store) {
    return store_verify(store, &((struct check *)background)->verification, &background->error);
}

static void check_done(struct background_task *background) {
    damage_list_done(&((struct check *)background)->listed);
}

int method_verify(struct request *request) {
    struct check *check = (struct check *)request->background;

    if (check) {
        verification_write(&request->result, &check->verification,
                           store_format(request->service->store), &check->listed);
        return 0;
    }

    int r = fields_decode(request->params, NULL, 0, &request->error);
    if (r < 0)
        return r;

    check = xcalloc(1, sizeof *check);
    *check = (struct check){{check_store, .done = check_done}, {list_damage, NULL, &check->listed}};
    service_give_turn(request->service, &check->background);
    return request_await(request, &check->background);
}
