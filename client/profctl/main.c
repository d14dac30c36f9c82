/* profctl's list of commands, its help and its exit statuses. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/profctl/cli/completion.h"
#include "client/profctl/cli/options.h"
#include "client/profctl/commands/commands.h"
#include "client/support/output.h"

enum {
    EXIT_USAGE = 2,
    EXIT_NO_PREDICTION = 3,
    EXIT_UNREACHABLE = 4,
};

#define SYNOPSIS_WIDTH 22

static const struct command *const commands[] = {
    &command_query,       &command_explain,   &command_rank,        &command_scale,
    &command_convert,     &command_power,     &command_power_meter, &command_observe,
    &command_run,         &command_phase,     &command_record,      &command_deliver,
    &command_ingest,      &command_follow,    &command_import,      &command_backtest,
    &command_simulate,    &command_report,    &command_advise,      &command_slurm_sync,
    &command_slurm_check, &command_slurm_eta, &command_trace,       &command_jobs,
    &command_tasks,       &command_show,      &command_forget,      &command_node_set,
    &command_node_show,   &command_node_list, &command_node_remove, &command_node_probe,
    &command_accuracy,    &command_status,    &command_metrics,     &command_reload,
    &command_backup,      &command_verify,    &command_export,      &command_rebuild,
    &command_user_erase,  &command_socket,    &command_home_stop,   NULL,
};

static void show_help(void) {
    puts("Usage: profctl [OPTION]... COMMAND [ARGUMENT]...\n"
         "Ask profd what a task will cost on a node, and tell it what tasks have cost.\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %s %-*s%s\n", (*command)->name,
               SYNOPSIS_WIDTH - 1 - (int)strlen((*command)->name), (*command)->operands,
               (*command)->purpose);
    puts("\n"
         "  --json                print the daemon's answer as JSON\n"
         "  --socket PATH         the daemon ($PROFD_SOCKET, else the site's, else one of your "
         "own)\n"
         "  --timeout T           the longest wait for an answer (5s; more for long work)\n"
         "  --help, --version     'profctl COMMAND --help' lists a command's options\n"
         "\n"
         "Values take units: 90m, 1-12:00:00, 4GiB, 10Gbit, 2.4GHz, 300W, 95%.\n"
         "Exit status: 0 done, 1 refused or bad input, 2 usage, 3 no prediction yet,\n"
         "4 daemon unreachable or too slow.");
}

static void show_command_help(const struct command *command) {
    printf("Usage: profctl %s%s%s%s\n%s.\n", command->name, *command->operands ? " " : "",
           command->operands, command->options[0] ? " [OPTION]..." : "", command->purpose);
    if (command->help)
        printf("\n%s", command->help);
}

static int run(struct invocation *invocation) {
    if (invocation->version)
        puts("profctl " PROFD_VERSION);
    else if (invocation->help && invocation->command)
        show_command_help(invocation->command);
    else if (invocation->help)
        show_help();
    else
        return invocation->command->run(invocation);
    return 0;
}

static int report(const struct invocation *invocation, int result) {
    const char *command = invocation->command ? invocation->command->name : "";

    if (result == 0)
        return EXIT_SUCCESS;
    if (result == COMMAND_NO_PREDICTION)
        return EXIT_NO_PREDICTION;
    if (result == COMMAND_MISUSED) {
        complain("%s; try 'profctl %s%s--help'", invocation->error.message, command,
                 *command ? " " : "");
        return EXIT_USAGE;
    }
    if (result != COMMAND_HAS_COMPLAINED)
        complain("%s", invocation->error.message);
    return result == -ENOTCONN ? EXIT_UNREACHABLE : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--complete") == 0) {
        completion_print(commands, argv + 2);
        return EXIT_SUCCESS;
    }

    CLEANUP(invocation_done) struct invocation invocation;

    /* Only for the width of characters: numbers and dates must not follow the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");

    int r = invocation_parse(&invocation, commands, argv + (argc > 0));
    int status = report(&invocation, r < 0 ? r : run(&invocation));

    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output");
        return EXIT_FAILURE;
    }
    return status;
}
