#include "client/profctl/run/signal-probe.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TITLE "signal-witness"
/* For a sender that goes through the processes one by one. */
#define STRAGGLE_NS 20000000

/* Or `pkill profctl` would look like a signal to all, and never reach the command. */
static void change_name(const char *arguments_end) {
    size_t room = (size_t)(arguments_end - program_invocation_name);

    strncpy(program_invocation_name, TITLE, room);
    prctl(PR_SET_NAME, TITLE);
}

/* Ends when the other side closes, however that ends. */
static _Noreturn void testify(int fd) {
    int number;

    dup2(fd, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    while (read(STDIN_FILENO, &number, sizeof number) == sizeof number) {
        sigset_t only;

        sigemptyset(&only);
        sigaddset(&only, number);
        bool saw = sigtimedwait(&only, NULL, &(struct timespec){0, STRAGGLE_NS}) == number;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness, const char *arguments_end) {
    int ends[2];

    *witness = (struct witness){0, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;

    pid_t pid = fork();
    if (pid == 0) {
        change_name(arguments_end);
        testify(ends[1]);
    }

    close(ends[1]);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1}, sizeof(struct timeval));
    *witness = (struct witness){pid > 0 ? pid : 0, ends[0]};
}

void witness_stop(struct witness *witness) {
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
    if (witness->fd >= 0)
        close(witness->fd);
    *witness = (struct witness){0, -1};
}

bool witness_saw(const struct witness *witness, int signal_number) {
    bool saw;

    /* An answer that came too late is not for this question. */
    while (recv(witness->fd, &saw, sizeof saw, MSG_DONTWAIT) > 0)
        continue;
    return send(witness->fd, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
           recv(witness->fd, &saw, sizeof saw, 0) > 0 && saw;
}
