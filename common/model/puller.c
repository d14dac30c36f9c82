#include "common/model/puller.h"

#include <string.h>

#include "common/base/hash.h"

static uint64_t key_of(const char *name, size_t length) {
    struct hash hash = HASH_INIT;

    hash_add(&hash, name, length);
    return hash_fold(hash);
}

static void count_user(struct model *model, uint64_t key) {
    if (model->first_user == 0)
        model->first_user = key;
    if (model->has_several_users || model->first_user == key)
        return;

    model->has_several_users = true;
    INDEX_FOREACH (entry, &model->fleet.classes)
        class_rein_in(CONTAINER_OF(entry, struct node_class, entry), model->first_user);
}

struct puller model_admit_puller(struct model *model, const struct run *run) {
    const char *name = run->user ? run->user : run->task;
    size_t length = run->user ? strlen(name) : strcspn(name, "/");
    uint64_t key = key_of(name, length);

    if (!run->untrusted && (run->user || name[length] == '/'))
        count_user(model, key);
    return (struct puller){key, .is_alone = !model->has_several_users};
}
