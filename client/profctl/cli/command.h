/* What a command of profctl is, and what it is given. */
#pragma once

#include <stdint.h>

#include "client/profctl/home/pending.h"
#include "common/wire/field.h"

/* Beside the errnos of struct error, a command may return these. */
#define COMMAND_MISUSED (-EBADR)
#define COMMAND_NO_PREDICTION (-ENODATA) /* it has said so already */
#define COMMAND_HAS_COMPLAINED (-EALREADY)

#define MAX_OPTION_TABLES 5
#define ANY_NUMBER SIZE_MAX

/* A field for an option that may be given many times. Its value is an array of strings. */
#define OPTION_REPEATS (-1)
#define REPEATED_OPTION(name)                                                                      \
    { name, 0, UNIT_TEXT, 0, OPTION_REPEATS }

struct invocation {
    const struct command *command; /* NULL until it has been named */
    const char **operands;
    size_t n_operands;
    json_t *options; /* the command's own, by the names of their fields */

    const char *socket; /* a home history's is known only after connecting */
    bool names_socket;  /* by an option or the environment */
    struct home home;
    double timeout_s;
    bool json, help, version;

    struct channel channel;
    struct error error;
};

struct command {
    const char *name; /* one word or two */
    const char *operands, *purpose;
    const char *help; /* its options and whatever else needs saying; may be NULL */
    size_t min_operands, max_operands;
    const struct field *options[MAX_OPTION_TABLES];
    int (*run)(struct invocation *invocation);
    bool sends_files;   /* and so waits longer by default */
    bool wraps_command; /* its first operand ends the options */
    bool can_spool;     /* and so waits less by default, and starts no daemon */
    bool delivers;      /* the spool, so connecting leaves that alone */
    bool checks_daemon; /* and so does not begin a home history */
    bool takes_long;    /* the daemon goes through its whole log before it answers */
};

/* These connect when first needed. `params` may be NULL. */
int command_connect(struct invocation *invocation);
int command_call(struct invocation *invocation, const char *method, json_t *params, json_t **ret);

/* Fetches the next page of the log, and leaves `after` in `params` null once it was the last. The
 * first page sets `*edition`. A page of another edition fails with the message `if_rewritten`. */
int command_call_page(struct invocation *invocation, const char *method, json_t *params,
                      json_t **edition, const char *if_rewritten, json_t **ret);

/* Connects to a home history's daemon only if it is running, and does not bring it up to date. */
int command_connect_at_once(struct invocation *invocation);

/* The user's spool for this daemon. Takes the option `spool`. */
struct pending command_pending(struct invocation *invocation);

/* Calls, and prints the result as JSON or else through `show`. */
int command_ask(struct invocation *invocation, const char *method, json_t *params,
                void (*show)(const json_t *result));

/* Appends the items of every page of a list to an array. `params` may be NULL. */
int command_collect(struct channel *channel, const char *method, json_t *params, const char *key,
                    json_t *items, struct error *error);

/* As command_ask(), for a paged list. `show` gets all its items. */
int command_list(struct invocation *invocation, const char *method, const char *key,
                 void (*show)(const json_t *items));

/* Makes the operand at that position, if it was given, the option of that name. */
int command_name_operand(struct invocation *invocation, size_t position, const char *name);

/* Removes an option that is not for the daemon, and returns it or NULL. The caller owns it. */
json_t *command_take_option(struct invocation *invocation, const char *name);

/* Opens a file to read; "-" is standard input. Returns a descriptor to close. */
int command_open(const char *path, struct error *error);

typedef int file_taker(struct invocation *invocation, const char *path, void *context);

/* Calls `take` for each path. A bad file is reported and the others still get their turn, but a
 * failure that would repeat for them all ends the command. */
int command_each_path(struct invocation *invocation, const char *const *paths, size_t count,
                      file_taker *take, void *context);

static inline int command_each_file(struct invocation *invocation, file_taker *take,
                                    void *context) {
    return command_each_path(invocation, invocation->operands, invocation->n_operands, take,
                             context);
}
