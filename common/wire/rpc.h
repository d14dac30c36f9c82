/* What both ends of the socket agree on. */
#pragma once

#include <sys/un.h>

#include "common/base/error.h"

#define DEFAULT_SOCKET "/run/profd/profd.sock"

/* Of the arrays that answer a `query.many`. */
#define LIMIT_ANSWERS_BYTES ((size_t)16 << 20)

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_NO_SUCH_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_NOT_FOUND = -32001,
    RPC_NOT_ALLOWED = -32002,
    RPC_OVER_LIMIT = -32003,
    RPC_NOT_STORED = -32004,
};

/* Between those codes and the negative errnos of struct error. */
enum rpc_code rpc_code_from_errno(int error);
int rpc_code_to_errno(int code);

int rpc_address(const char *path, struct sockaddr_un *ret, struct error *error);
