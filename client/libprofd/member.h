/* Tables that tie the strings and figures of profd.h's structs to the JSON members so named. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct member {
    const char *name; /* NULL ends a table */
    size_t offset;
    bool is_string; /* or else a double */
};

/* The struct's own declaration gives the type, so a table cannot disagree with it. */
#define MEMBER(type, name)                                                                         \
    {                                                                                              \
#name, offsetof(type, name), _Generic(((type *)0)->name, const char * : true, double : false)      \
    }
