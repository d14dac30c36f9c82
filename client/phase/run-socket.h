/* How the processes of a command reach the `profctl run` around them.
 *
 * Its socket is abstract, so nothing is left behind, and is named in the environment, since an
 * inherited descriptor would not survive programs that close theirs. A message is one datagram of
 * text, whose first word is one of those below. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#define RUN_SOCKET_VARIABLE "PROFD_RUN_SOCKET"
#define RUN_MESSAGE_SIZE 1024

/* "begin NS NAME" and "end NS NAME", by CLOCK_MONOTONIC. Programs have these built in, so they
 * never change. */
#define RUN_BEGIN "begin"
#define RUN_END "end"
/* "next NAME": a script's next phase. The answer is a bool, whether it was taken. */
#define RUN_NEXT "next"
/* "rank RANKS THREADS": the sender is one of that many ranks, and keeps that many threads busy. */
#define RUN_RANK "rank"
/* "finalized": the sender has ended its trace. */
#define RUN_FINALIZED "finalized"
/* "untraced TEXT": a line for the user. */
#define RUN_UNTRACED "untraced"

/* NULL outside `profctl run`. */
const char *run_socket_name(void);

/* Returns the size of the address. */
socklen_t run_socket_address(const char *name, struct sockaddr_un *ret);

/* Waits only while the socket's queue is full. After one failure, all later calls fail at once. */
__attribute__((format(printf, 1, 2))) bool run_socket_send(const char *format, ...);
