/* Who has sent a request. */
#pragma once

#include <stdbool.h>

struct caller {
    const char *user;
    bool trusted;      /* an admin */
    bool is_scheduler; /* may ask about any task, and is otherwise an ordinary user */
};
