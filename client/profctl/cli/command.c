#include "client/profctl/cli/command.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/profctl/home/catch-up.h"
#include "client/profctl/home/hand-over.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

/* If there is no room for a daemon, the socket is one that cannot be reached. */
static int prepare_home(struct invocation *invocation) {
    int r = home_prepare(&invocation->home, &invocation->error);

    invocation->socket = r == 0 ? invocation->home.socket : "/dev/null";
    return r;
}

struct pending command_pending(struct invocation *invocation) {
    json_auto_t *chosen = command_take_option(invocation, "spool");

    if (invocation->home.root)
        (void)prepare_home(invocation);
    return pending_of(invocation->socket, &invocation->home, json_string_value(chosen));
}

int command_connect_at_once(struct invocation *invocation) {
    if (invocation->channel.fd >= 0)
        return 0;
    if (invocation->home.root && !home_exists(&invocation->home))
        return error_set(&invocation->error, -ENOTCONN,
                         "cannot reach profd: the site has none, and you have no history in %s yet",
                         invocation->home.root);

    int r = invocation->home.root ? prepare_home(invocation) : 0;
    return r < 0 ? r
                 : channel_open(&invocation->channel, invocation->socket, invocation->timeout_s,
                                &invocation->error);
}

static int connect_to_home(struct invocation *invocation) {
    const struct home *home = &invocation->home;
    bool is_new = !home_exists(home);

    if (invocation->command->can_spool ||
        (invocation->command->checks_daemon && is_new && !home->is_chosen))
        return command_connect_at_once(invocation);

    int r = prepare_home(invocation);
    if (r < 0)
        return r;
    if (is_new && !home->is_chosen && isatty(STDERR_FILENO))
        complain("this site has no profd, so you get a history of your own in %s", home->root);

    CLEANUP(pending_done) struct pending pending = pending_of(home->socket, home, NULL);
    return home_connect(home, invocation->command->delivers ? NULL : &pending, &invocation->channel,
                        invocation->timeout_s, &invocation->error);
}

static int connect_to_site(struct invocation *invocation) {
    CLEANUP(home_done) struct home usual = {0};

    int r = command_connect_at_once(invocation);
    home_locate_default(&usual);
    if (!usual.root)
        return r;
    if (r < 0) {
        home_explain_note(&usual, &invocation->error);
        return r;
    }

    home_note_site(&usual);
    if (!invocation->command->can_spool && !invocation->command->delivers &&
        hand_over_is_due(&usual))
        complain("the site's profd lacks your own history in %s; 'profctl deliver' hands it over",
                 usual.root);
    return 0;
}

int command_connect(struct invocation *invocation) {
    if (invocation->channel.fd >= 0)
        return 0;
    if (invocation->names_socket)
        return command_connect_at_once(invocation);
    return invocation->home.root ? connect_to_home(invocation) : connect_to_site(invocation);
}

int command_call(struct invocation *invocation, const char *method, json_t *params, json_t **ret) {
    int r = command_connect(invocation);
    if (r == 0)
        r = channel_call(&invocation->channel, method, params, ret, &invocation->error);
    if (r == 0 && json_text(*ret, "local_only"))
        complain("this stays on this node, since %s; do it on a full replica",
                 json_text(*ret, "local_only"));
    return r;
}

int command_call_page(struct invocation *invocation, const char *method, json_t *params,
                      json_t **edition, const char *if_rewritten, json_t **ret) {
    json_auto_t *page = NULL;

    int r = command_call(invocation, method, params, &page);
    if (r < 0)
        return r;
    if (!*edition)
        *edition = json_incref(json_member(page, "edition"));
    if (!json_equal(*edition, json_member(page, "edition")))
        return error_set(&invocation->error, -EIO, "%s", if_rewritten);

    json_object_set(params, "after", json_object_get(page, "next"));
    *ret = TAKE(page);
    return 0;
}

int command_ask(struct invocation *invocation, const char *method, json_t *params,
                void (*show)(const json_t *result)) {
    json_auto_t *result = NULL;

    int r = command_call(invocation, method, params, &result);
    if (r < 0)
        return r;

    if (invocation->json)
        say_json(result);
    else
        show(result);
    return 0;
}

int command_collect(struct channel *channel, const char *method, json_t *params, const char *key,
                    json_t *items, struct error *error) {
    json_auto_t *asked = must(params ? json_copy(params) : json_object());

    do {
        json_auto_t *page = NULL;

        int r = channel_call(channel, method, asked, &page, error);
        if (r < 0)
            return r;
        json_array_extend(items, json_member(page, key));
        json_object_set(asked, "after", json_object_get(page, "next"));
    } while (json_member(asked, "after"));
    return 0;
}

int command_list(struct invocation *invocation, const char *method, const char *key,
                 void (*show)(const json_t *items)) {
    json_auto_t *whole = must(json_pack("{s[]sn}", key, "next"));

    int r = command_connect(invocation);
    if (r == 0)
        r = command_collect(&invocation->channel, method, NULL, key, json_member(whole, key),
                            &invocation->error);
    if (r < 0)
        return r;

    if (invocation->json)
        say_json(whole);
    else
        show(json_member(whole, key));
    return 0;
}

int command_name_operand(struct invocation *invocation, size_t position, const char *name) {
    if (position >= invocation->n_operands)
        return 0;

    const char *text = invocation->operands[position];
    if (json_member(invocation->options, name))
        return error_set(&invocation->error, COMMAND_MISUSED, "the %s is given twice", name);
    if (!text_is_utf8(text))
        return error_set(&invocation->error, -EINVAL, "%s \"%.60s\" is not UTF-8", name, text);

    json_put_text(invocation->options, name, text);
    return 0;
}

json_t *command_take_option(struct invocation *invocation, const char *name) {
    json_t *value = json_incref(json_member(invocation->options, name));

    json_object_del(invocation->options, name);
    return value;
}

int command_open(const char *path, struct error *error) {
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? error_set(error, -EINVAL, "%s", strerror(errno)) : fd;
}

int command_each_path(struct invocation *invocation, const char *const *paths, size_t count,
                      file_taker *take, void *context) {
    int result = 0;

    for (size_t i = 0; i < count; i++) {
        const char *path = paths[i];

        int r = take(invocation, path, context);
        if (r == -EINVAL || r == -E2BIG) {
            complain("%s: %s", path, invocation->error.message);
            result = COMMAND_HAS_COMPLAINED;
        } else if (r < 0)
            return error_prefix(&invocation->error, r, "%s: ", path);
    }
    return result;
}
