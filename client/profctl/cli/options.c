#include "client/profctl/cli/options.h"

#include <stdlib.h>

#include "client/support/human/units.h"
#include "client/support/human/values.h"
#include "common/base/alloc.h"
#include "common/wire/rpc.h"

#define DEFAULT_TIMEOUT_S 5
#define DEFAULT_FILE_TIMEOUT_S 30
#define DEFAULT_LONG_TIMEOUT_S 3600
#define DEFAULT_WRAPPER_TIMEOUT_S 0.5
#define LEAST_TIMEOUT_S 0.001
#define MOST_TIMEOUT_S 86400

/* Values carry their units, so names can do without. */
static const struct {
    const char *name, *field;
} short_names[] = {
    {"cpu-time", "cpu_s"},
    {"deadline", "deadline_s"},
    {"duration", "duration_s"},
    {"elapsed", "elapsed_s"},
    {"energy", "energy_j"},
    {"gpu-power", "gpu_w"},
    {"gpu-time", "gpu_s"},
    {"idle", "idle_w"},
    {"max-power", "max_power_w"},
    {"memory", "memory_bytes"},
    {"memory", "peak_memory_bytes"},
    {"mpi-time", "mpi_s"},
    {"net", "net_bytes_per_s"},
    {"peak", "peak_w"},
    {"peak-memory", "peak_memory_bytes"},
    {"power-curve", "power_curve_w"},
    {"received", "received_bytes"},
    {"requested-memory", "requested_bytes"},
    {"requested-time", "requested_s"},
    {"sent", "sent_bytes"},
    {"tdp", "tdp_w"},
};

static const struct field *find_in_tables(const struct field *const *tables, const char *name) {
    const struct field *field = NULL;

    for (size_t i = 0; !field && i < MAX_OPTION_TABLES && tables[i]; i++)
        field = field_find(tables[i], name);
    return field;
}

const struct field *option_find(const struct field *const *tables, const char *name) {
    CLEANUP(freep) char *wire_name = xstrdup(name);

    for (char *dash = wire_name; (dash = strchr(dash, '-'));)
        *dash = '_';

    const struct field *field = find_in_tables(tables, wire_name);
    for (size_t i = 0; !field && i < ELEMENTS(short_names); i++)
        if (strcmp(short_names[i].name, name) == 0)
            field = find_in_tables(tables, short_names[i].field);
    return field;
}

char *option_name(const struct field *const *tables, const struct field *field) {
    for (size_t i = 0; i < ELEMENTS(short_names); i++)
        if (option_find(tables, short_names[i].name) == field)
            return xstrdup(short_names[i].name);

    char *name = xstrdup(field->name);
    for (char *underscore = name; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    return name;
}

static int misused(struct invocation *invocation, const char *option, const char *problem) {
    return error_set(&invocation->error, COMMAND_MISUSED, "%.100s %s", option, problem);
}

static bool *common_flag(struct invocation *invocation, const char *option) {
    if (strcmp(option, "--json") == 0)
        return &invocation->json;
    if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0)
        return &invocation->help;
    return strcmp(option, "--version") == 0 ? &invocation->version : NULL;
}

static int set_timeout(struct invocation *invocation, const char *text) {
    double *timeout_s = &invocation->timeout_s;

    if (units_parse(UNIT_SECONDS, text, &SPELLING_OF_COMMAND_LINE, timeout_s) < 0 ||
        *timeout_s < LEAST_TIMEOUT_S || *timeout_s > MOST_TIMEOUT_S)
        return misused(invocation, "--timeout", "needs a duration from 1ms to 1d");
    return 0;
}

/* A repeated option replaces the earlier one, or adds to it if that is a list. */
static int set_field(struct invocation *invocation, const struct field *field, const char *option,
                     const char *text) {
    json_t *earlier = json_member(invocation->options, field->name);
    json_auto_t *value = NULL;

    if (value_parse(field, option, text, &SPELLING_OF_COMMAND_LINE, &value, &invocation->error) < 0)
        return COMMAND_MISUSED;

    if (field->most == OPTION_REPEATS)
        value = must(json_pack("[o]", value));
    if (earlier && (field->most == OPTION_REPEATS || field->unit == UNIT_NAMES))
        json_array_extend(earlier, value);
    else
        json_put(invocation->options, field->name, TAKE(value));
    return 0;
}

/* Returns how many arguments the option took. */
static int parse_option(struct invocation *invocation, char **arguments) {
    const char *equals = strchr(arguments[0], '='), *text = equals ? equals + 1 : arguments[1];
    CLEANUP(freep) char *option = must(strndup(arguments[0], strcspn(arguments[0], "=")));
    bool *flag = common_flag(invocation, option);
    bool is_socket = strcmp(option, "--socket") == 0, is_timeout = strcmp(option, "--timeout") == 0;
    bool negated = strncmp(option, "--no-", strlen("--no-")) == 0;
    const struct field *field = NULL;

    if (invocation->command && option[1] == '-')
        field =
            option_find(invocation->command->options, option + strlen(negated ? "--no-" : "--"));
    if (field && negated && field->unit != UNIT_FLAG)
        field = NULL;
    if (!flag && !field && !is_socket && !is_timeout)
        return misused(invocation, option, "is not an option here");

    if (flag || (field && field->unit == UNIT_FLAG)) {
        if (flag)
            *flag = true;
        else
            json_put(invocation->options, field->name, json_boolean(!negated));
        return equals ? misused(invocation, option, "takes no value") : 1;
    }
    if (!text)
        return misused(invocation, option, "needs a value");

    int r = 0;
    if (field)
        r = set_field(invocation, field, option, text);
    else if (is_timeout)
        r = set_timeout(invocation, text);
    else {
        invocation->socket = text;
        invocation->names_socket = true;
        home_done(&invocation->home);
    }
    return r < 0 ? r : equals ? 1 : 2;
}

/* The operands so far are the words of the command's name, until they make one. */
static int match_command(struct invocation *invocation, const struct command *const *commands) {
    CLEANUP(buffer_done) struct buffer words = {0};
    bool may_go_on = false;

    for (size_t i = 0; i < invocation->n_operands; i++)
        buffer_printf(&words, "%s%s", i > 0 ? " " : "", invocation->operands[i]);

    for (const char *name = buffer_string(&words); *commands; commands++) {
        if (strncmp((*commands)->name, name, words.length) != 0)
            continue;
        may_go_on |= (*commands)->name[words.length] == ' ';
        if ((*commands)->name[words.length] == '\0') {
            invocation->command = *commands;
            invocation->n_operands = 0;
            return 0;
        }
    }
    return may_go_on ? 0 : misused(invocation, buffer_string(&words), "is not a command");
}

/* A command's name may be the first word of another's, as in "power meter". */
static bool extend_command(struct invocation *invocation, const struct command *const *commands,
                           const char *word) {
    CLEANUP(buffer_done) struct buffer name = {0};

    if (!invocation->command || invocation->n_operands > 0 ||
        json_object_size(invocation->options) > 0)
        return false;

    buffer_printf(&name, "%s %s", invocation->command->name, word);
    while (*commands && strcmp((*commands)->name, buffer_string(&name)) != 0)
        commands++;
    if (*commands)
        invocation->command = *commands;
    return *commands != NULL;
}

static int check_operands(struct invocation *invocation) {
    const struct command *command = invocation->command;

    if (invocation->help || invocation->version)
        return 0;
    if (!command && invocation->n_operands > 0)
        return misused(invocation, invocation->operands[0], "needs a second word");
    if (!command)
        return misused(invocation, "a command", "is needed");
    if (invocation->n_operands < command->min_operands)
        return error_set(&invocation->error, COMMAND_MISUSED, "%s needs %s", command->name,
                         command->operands);
    if (invocation->n_operands > command->max_operands)
        return misused(invocation, invocation->operands[command->max_operands],
                       "is one argument too many");

    if (invocation->timeout_s == 0 && command->takes_long)
        invocation->timeout_s = DEFAULT_LONG_TIMEOUT_S;
    if (invocation->timeout_s == 0 && command->can_spool)
        invocation->timeout_s = DEFAULT_WRAPPER_TIMEOUT_S;
    if (invocation->timeout_s == 0)
        invocation->timeout_s = command->sends_files ? DEFAULT_FILE_TIMEOUT_S : DEFAULT_TIMEOUT_S;
    return 0;
}

int invocation_parse(struct invocation *invocation, const struct command *const *commands,
                     char **arguments) {
    const char *socket = getenv("PROFD_SOCKET");
    bool options_ended = false;
    size_t count = 0;

    while (arguments[count])
        count++;
    *invocation = (struct invocation){
        .operands = xcalloc(count + 1, sizeof *invocation->operands),
        .options = must(json_object()),
        .socket = socket && *socket ? socket : DEFAULT_SOCKET,
        .names_socket = socket && *socket,
        .channel = CHANNEL_CLOSED,
    };
    if (!invocation->names_socket)
        home_choose(&invocation->home);

    for (int taken; *arguments; arguments += taken) {
        const char *argument = *arguments;

        taken = 1;
        if (!options_ended && strcmp(argument, "--") == 0)
            options_ended = true;
        else if (!options_ended && argument[0] == '-' && argument[1])
            taken = parse_option(invocation, arguments);
        else if (!invocation->command && strcmp(argument, "help") == 0)
            invocation->help = true;
        else if (options_ended || !extend_command(invocation, commands, argument)) {
            invocation->operands[invocation->n_operands++] = argument;
            options_ended |= invocation->command && invocation->command->wraps_command;
            if (!invocation->command && match_command(invocation, commands) < 0)
                return COMMAND_MISUSED;
        }
        if (taken < 0)
            return taken;
    }
    return check_operands(invocation);
}

void invocation_done(struct invocation *invocation) {
    channel_close(&invocation->channel);
    home_done(&invocation->home);
    json_decref(invocation->options);
    free(invocation->operands);
}
