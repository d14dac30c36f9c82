/* profd-relay's command line, and how it stops. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "client/relay/broker.h"
#include "client/relay/log.h"
#include "client/relay/relay.h"
#include "common/wire/rpc.h"

#define DEFAULT_STREAM "profd"
#define EXIT_USAGE 2
#define KEEP_RUNNING (-1)
#define STOP_PATIENCE_S 1

static const char help[] =
    "Usage: profd-relay --nats URL[,URL...] [OPTION]...\n"
    "Publish a profd's events to NATS JetStream, and apply those of the other daemons.\n"
    "\n"
    "  --socket PATH         the daemon ($PROFD_SOCKET, or " DEFAULT_SOCKET ")\n"
    "  --nats URL[,URL...]   the servers, as nats://HOST:PORT or tls://HOST:PORT\n"
    "  --stream NAME         the stream, and the first word of its subjects (" DEFAULT_STREAM ")\n"
    "  --publish-only        for a compute node: apply nothing, and publish as that node\n"
    "  --node NAME           its name (the short host name)\n"
    "  --resync              publish all of the daemon's history again, and then go on\n"
    "\n"
    "  --ca FILE             use TLS, and trust this authority\n"
    "  --cert FILE           use TLS, and show this certificate\n"
    "  --key FILE            its key (the certificate's file)\n"
    "  --user NAME           log in as this user,\n"
    "  --password-file FILE  with the password in this file\n"
    "  --token-file FILE     log in with the token in this file\n"
    "  --creds FILE          log in with a NATS credentials file\n"
    "  --help, --version\n";

static int check_settings(const struct settings *settings, struct error *error) {
    struct sockaddr_un address;

    if (!settings->urls)
        return error_set(error, -EINVAL, "--nats is required");
    if (!broker_takes_name(settings->stream))
        return error_set(error, -EINVAL, "--stream takes up to 64 letters, digits, - and _");
    if (settings->node && !settings->publish_only)
        return error_set(error, -EINVAL, "--node needs --publish-only");
    if (settings->node && !broker_takes_node(settings->node))
        return error_set(error, -EINVAL, "--node takes up to 64 letters, digits, -, _ and dots");
    if (settings->key_file && !settings->cert_file)
        return error_set(error, -EINVAL, "--key needs --cert");
    if (!settings->user != !settings->password_file)
        return error_set(error, -EINVAL, "--user and --password-file go together");
    if (!!settings->user + !!settings->token_file + !!settings->creds_file > 1)
        return error_set(error, -EINVAL, "give only one of --user, --token-file and --creds");

    int r = access_check_urls(settings->urls, error);
    return r < 0 ? r : rpc_address(settings->socket, &address, error);
}

static const char *short_host_name(void) {
    static struct utsname host;

    uname(&host);
    host.nodename[strcspn(host.nodename, ".")] = '\0';
    return host.nodename;
}

/* Its value is left out, since that may be a URL with a password. */
static void complain_of_option(const char *argument) {
    if (optopt != 0 && strncmp(argument, "--", 2) != 0)
        log_line("there is no option -%c; try 'profd-relay --help'", optopt);
    else
        log_line("cannot use the option %.*s; try 'profd-relay --help'",
                 (int)strcspn(argument, "="), argument);
}

/* Returns an exit status, or KEEP_RUNNING. */
static int parse_options(int argc, char **argv, struct settings *settings) {
    const char **const texts[] = {
        &settings->socket,     &settings->urls,       &settings->stream, &settings->ca_file,
        &settings->cert_file,  &settings->key_file,   &settings->user,   &settings->password_file,
        &settings->token_file, &settings->creds_file, &settings->node,
    };
    /* Those with a text come first, in the same order. */
    static const struct option known_options[] = {
        {"socket", required_argument},
        {"nats", required_argument},
        {"stream", required_argument},
        {"ca", required_argument},
        {"cert", required_argument},
        {"key", required_argument},
        {"user", required_argument},
        {"password-file", required_argument},
        {"token-file", required_argument},
        {"creds", required_argument},
        {"node", required_argument},
        {"publish-only", no_argument, NULL, 'p'},
        {"resync", no_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        /* These would otherwise pass for abbreviations, and a secret be logged as a file's name. */
        {"password", optional_argument, NULL, 's'},
        {"token", optional_argument, NULL, 's'},
        {0},
    };
    struct error error;

    opterr = false;
    for (int option, index = 0;
         (option = getopt_long(argc, argv, ":h", known_options, &index)) >= 0;)
        switch (option) {
        case 0:
            *texts[index] = optarg;
            break;
        case 'p':
            settings->publish_only = true;
            break;
        case 'r':
            settings->resync = true;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("profd-relay " PROFD_VERSION);
            return EXIT_SUCCESS;
        case 's':
            log_line("other users can read a command line; give --%s-file",
                     known_options[index].name);
            return EXIT_USAGE;
        case ':':
            log_line("%s needs a value; try 'profd-relay --help'", argv[optind - 1]);
            return EXIT_USAGE;
        default:
            complain_of_option(argv[optind - 1]);
            return EXIT_USAGE;
        }

    if (settings->publish_only && !settings->node)
        settings->node = short_host_name();

    /* It is not quoted, since it may be a URL with a password. */
    if (optind < argc)
        error_format(&error, "it takes only options, and URLs have commas between them");
    else if (check_settings(settings, &error) == 0)
        return KEEP_RUNNING;
    log_line("%s; try 'profd-relay --help'", error.message);
    return EXIT_USAGE;
}

static int stop_fd = -1;

/* The loop stops in good order, unless it is waiting for a broker or a daemon that hangs. */
static void ask_to_stop(UNUSED int signal_number) {
    int saved_errno = errno;

    if (write(stop_fd, &(uint64_t){1}, sizeof(uint64_t)) > 0)
        alarm(STOP_PATIENCE_S);
    errno = saved_errno;
}

static void stop_now(UNUSED int signal_number) {
    _exit(EXIT_SUCCESS);
}

static int catch_signals(struct error *error) {
    const struct sigaction asking = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};

    stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_fd < 0)
        return error_set(error, -errno, "cannot start: %m");

    signal(SIGPIPE, SIG_IGN);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stop_now}, NULL);
    sigaction(SIGTERM, &asking, NULL);
    sigaction(SIGINT, &asking, NULL);
    return 0;
}

/* A file that is wrong from the start is more likely a slip than something to wait for. */
static int check_files(const struct settings *settings, struct error *error) {
    CLEANUP(natsOptions_Destroyp) natsOptions *options = NULL;

    return access_options(settings, &options, error);
}

int main(int argc, char **argv) {
    const char *socket = getenv("PROFD_SOCKET");
    struct settings settings = {socket && *socket ? socket : DEFAULT_SOCKET,
                                .stream = DEFAULT_STREAM};
    struct error error;

    int status = parse_options(argc, argv, &settings);
    if (status != KEEP_RUNNING)
        return status;

    int r = catch_signals(&error);
    if (r == 0)
        r = check_files(&settings, &error);
    if (r == 0) {
        sd_notify(false, "READY=1");
        relay_run(&settings, stop_fd);
    } else
        log_line("%s", error.message);

    nats_CloseAndWait(STOP_PATIENCE_S * 1000);
    return r == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
