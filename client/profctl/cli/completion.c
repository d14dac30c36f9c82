/* Everything here is read from the commands' own tables and help, so a new command or option
 * completes with no change to this file or to the shell's script. */
#include "client/profctl/cli/completion.h"

#include <ctype.h>
#include <stdio.h>

#include "client/profctl/cli/options.h"
#include "common/base/alloc.h"

/* A shell that waits longer seems to hang. */
#define NAMES_TIMEOUT_S 1

/* What follows "--NAME" in the command's help, or NULL. */
static const char *find_in_help(const struct command *command, const char *prefix,
                                const char *name) {
    CLEANUP(buffer_done) struct buffer option = {0};

    buffer_printf(&option, "%s%s ", prefix, name);

    const char *found = command->help ? strstr(command->help, buffer_string(&option)) : NULL;
    return found ? found + option.length : NULL;
}

static void print_options(const struct command *command) {
    puts("words\n--help\n--json\n--socket\n--timeout\n--version");
    for (size_t i = 0; command && i < MAX_OPTION_TABLES && command->options[i]; i++)
        FIELDS_FOREACH (field, command->options[i]) {
            CLEANUP(freep) char *name = option_name(command->options, field);

            printf("%s%s\n", find_in_help(command, "--no-", name) ? "--no-" : "--", name);
        }
}

/* The second words of the commands that start with `first`, or without it all first words. */
static void print_commands(const struct command *const *commands, const char *first) {
    for (; *commands; commands++) {
        const char *name = (*commands)->name;
        size_t length = strcspn(name, " ");

        if (!first)
            printf("%.*s\n", (int)length, name);
        else if (name[length] && strlen(first) == length && strncmp(name, first, length) == 0)
            puts(name + length + 1);
    }
}

static void print_names(struct invocation *invocation, const char *method, const char *list,
                        const char *key) {
    json_auto_t *items = must(json_array());

    invocation->timeout_s = NAMES_TIMEOUT_S;
    if (command_connect_at_once(invocation) == 0)
        (void)command_collect(&invocation->channel, method, NULL, list, items, &invocation->error);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *name = json_word(json_array_get(items, i), key);

        if (!strchr(name, '\n'))
            puts(name);
    }
}

static bool stands_for(const char *placeholder, const char *what) {
    return strncasecmp(placeholder + (*placeholder == '['), what, strlen(what)) == 0;
}

/* The placeholder is the first word of the text, such as "[NODE]" or "time|energy|edp". */
static void print_values(struct invocation *invocation, const char *placeholder) {
    size_t length = strcspn(placeholder, " \n");

    if (stands_for(placeholder, "FILE") || stands_for(placeholder, "DIR") ||
        stands_for(placeholder, "PATH")) {
        puts("files");
        return;
    }
    puts(stands_for(placeholder, "COMMAND") ? "programs" : "words");
    if (memchr(placeholder, '|', length)) {
        for (size_t i = 0; i < length; i++)
            putchar(placeholder[i] == '|' ? '\n' : placeholder[i]);
        putchar('\n');
    } else if (stands_for(placeholder, "TASK"))
        print_names(invocation, "task.list", "tasks", "task");
    else if (stands_for(placeholder, "NODE")) {
        print_names(invocation, "node.list", "nodes", "name");
        print_names(invocation, "node.list", "nodes", "class");
    }
}

/* NULL unless the word is an option that takes a value. */
static const char *option_placeholder(const struct command *command, const char *word) {
    if (strcmp(word, "--socket") == 0)
        return "PATH";
    if (strcmp(word, "--timeout") == 0)
        return "T";
    if (!command || strncmp(word, "--", 2) != 0)
        return NULL;

    const struct field *field = option_find(command->options, word + 2);
    if (!field || field->unit == UNIT_FLAG)
        return NULL;
    if (strcmp(field->name, "task") == 0 || strcmp(field->name, "node") == 0)
        return field->name;

    const char *placeholder = find_in_help(command, "", word);
    return placeholder ? placeholder : "";
}

static const char *operand_placeholder(const struct command *command, size_t position) {
    const char *text = command->operands;

    if (position >= command->max_operands)
        return "";
    for (const char *space; (space = strchr(text, ' ')); text = space + 1) {
        if (!isupper((unsigned char)text[*text == '[']))
            continue;
        if (position == 0)
            break;
        position--;
    }
    return text;
}

void completion_print(const struct command *const *commands, char **words) {
    CLEANUP(invocation_done) struct invocation invocation;
    size_t count = 0;

    while (words[count] && words[count + 1])
        count++;

    const char *typed = words[count] ? words[count] : "";
    words[count] = NULL;
    /* An unfinished line is seldom valid, but it is parsed as far as it goes. */
    (void)invocation_parse(&invocation, commands, words);

    const struct command *command = invocation.command;
    const char *value = count > 0 ? option_placeholder(command, words[count - 1]) : NULL;
    /* The rest of the line is then another program's. */
    if (command && command->wraps_command && invocation.n_operands > 0)
        puts("files");
    else if (value)
        print_values(&invocation, value);
    else if (*typed == '-')
        print_options(command);
    else if (command) {
        print_values(&invocation, operand_placeholder(command, invocation.n_operands));
        if (invocation.n_operands == 0)
            print_commands(commands, command->name);
    } else {
        puts("words");
        print_commands(commands, invocation.operands[0]);
    }
}
