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

void signal_probe_start(struct signal_probe *probe, const char *arguments_end) {
    int ends[2];

    *probe = (struct signal_probe){0, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;

    pid_t pid = fork();
    if (pid == 0) {
        change_name(arguments_end);
        testify(ends[1]);
    }

    close(ends[1]);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1}, sizeof(struct timeval));
    *probe = (struct signal_probe){pid > 0 ? pid : 0, ends[0]};
}

void signal_probe_stop(struct signal_probe *probe) {
    if (probe->pid > 0 && kill(probe->pid, SIGKILL) == 0)
        waitpid(probe->pid, NULL, 0);
    if (probe->fd >= 0)
        close(probe->fd);
    *probe = (struct signal_probe){0, -1};
}

bool signal_probe_saw(const struct signal_probe *probe, int signal_number) {
    bool saw;

    /* An answer that came too late is not for this question. */
    while (recv(probe->fd, &saw, sizeof saw, MSG_DONTWAIT) > 0)
        continue;
    return send(probe->fd, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
           recv(probe->fd, &saw, sizeof saw, 0) > 0 && saw;
}
