/* profd's command line, and the order in which it starts. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "common/base/system.h"
#include "common/wire/rpc.h"
#include "daemon/server/listener.h"
#include "daemon/server/server.h"
#include "daemon/system/log.h"

#define DEFAULT_STATE_DIR "/var/lib/profd"
#define EXIT_USAGE 2
#define KEEP_RUNNING (-1)

struct options {
    const char *socket, *state_dir, *config, *home;
    time_t idle_exit_s;
    bool only_check;
};

static const char help[] =
    "Usage: profd [OPTION]...\n"
    "Tell cluster schedulers what a task will cost on a node.\n"
    "\n"
    "  --socket PATH    where to listen, unless systemd passes a socket\n"
    "                   (" DEFAULT_SOCKET ")\n"
    "  --state-dir DIR  where to keep the event log (" DEFAULT_STATE_DIR ")\n"
    "  --config FILE    the settings (" DEFAULT_CONFIG ", if it exists)\n"
    "  --check-config   say whether the settings are good, and exit\n"
    "  --home DIR       serve this home history, as profctl has it do\n"
    "  --idle-exit S    exit when there has been no client for S seconds\n"
    "  --help, --version\n";

static bool parse_seconds(const char *text, time_t *ret) {
    char *end;
    long seconds = strtol(text, &end, 10);

    if (*end || seconds < 1 || seconds > INT32_MAX)
        return false;
    *ret = seconds;
    return true;
}

/* Returns an exit status, or KEEP_RUNNING. */
static int parse_options(int argc, char **argv, struct options *options) {
    static const struct option known_options[] = {
        {"socket", required_argument, NULL, 's'},
        {"state-dir", required_argument, NULL, 'd'},
        {"config", required_argument, NULL, 'c'},
        {"check-config", no_argument, NULL, 'C'},
        {"home", required_argument, NULL, 'H'},
        {"idle-exit", required_argument, NULL, 'i'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };

    for (int option; (option = getopt_long(argc, argv, "h", known_options, NULL)) >= 0;)
        switch (option) {
        case 's':
            options->socket = optarg;
            break;
        case 'd':
            options->state_dir = optarg;
            break;
        case 'c':
            options->config = optarg;
            break;
        case 'C':
            options->only_check = true;
            break;
        case 'H':
            options->home = optarg;
            break;
        case 'i':
            if (parse_seconds(optarg, &options->idle_exit_s))
                break;
            log_message(LOG_ERR, "--idle-exit needs whole seconds, got \"%s\"", optarg);
            return EXIT_USAGE;
        case 'h':
            fputs(help, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("profd " PROFD_VERSION);
            return EXIT_SUCCESS;
        default:
            fputs("Try 'profd --help'.\n", stderr);
            return EXIT_USAGE;
        }

    if (optind == argc)
        return KEEP_RUNNING;
    log_message(LOG_ERR, "unexpected argument \"%s\"; try 'profd --help'", argv[optind]);
    return EXIT_USAGE;
}

static bool keep_loading(void) {
    sigset_t pending;

    sd_notify(false, "STATUS=Reading the event log\nEXTEND_TIMEOUT_USEC=30000000");
    sigpending(&pending);
    return !sigismember(&pending, SIGTERM) && !sigismember(&pending, SIGINT);
}

static int check_config(const char *path, struct error *error) {
    CLEANUP(config_done) struct config config;

    int r = config_load(&config, path, error);
    if (r == 0)
        puts("The settings are good.");
    return r;
}

static int run(const struct options *options, const sigset_t *signals, struct error *error) {
    CLEANUP(service_done) struct service service = {.home = options->home};
    CLEANUP(listener_done) struct listener listener = {.fd = -1};

    /* The store's lock comes first, so a second daemon leaves the socket alone. The socket comes
     * before the replay, so an early client waits for the whole history. */
    int r = service_open(&service, options->state_dir, options->config, error);
    if (r == 0)
        r = listener_open(&listener, options->socket, error);
    if (r == 0)
        r = service_load(&service, keep_loading, error);
    if (r < 0)
        return r == -ECANCELED ? 0 : r;

    log_message(LOG_INFO, "version %s serves %s with %" PRIu64 " runs of %zu tasks and %zu nodes",
                PROFD_VERSION, listener.path ? listener.path : "systemd's socket",
                service.model.runs, service.model.tasks_with_runs, service.model.fleet.nodes.count);
    return server_run(&service, listener.fd, signals, options->idle_exit_s, error);
}

int main(int argc, char **argv) {
    struct options options = {DEFAULT_SOCKET, DEFAULT_STATE_DIR};
    sigset_t signals;
    struct error error;

    int status = parse_options(argc, argv, &options);
    if (status != KEEP_RUNNING)
        return status;

    /* A closed log pipe and a file-size limit are no reasons to stop answering. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    system_allow_all_descriptors();
    if ((options.only_check ? check_config(options.config, &error)
                            : run(&options, &signals, &error)) == 0)
        return EXIT_SUCCESS;
    log_message(LOG_ERR, "%s", error.message);
    return EXIT_FAILURE;
}
