/* The file by which an OTF2 archive is opened. Only profctl reads archives. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define OTF2_ANCHOR_SUFFIX ".otf2"
#define OTF2_TELLING_BYTES 7

/* The name follows a chunk's mark and its byte order. */
static inline bool otf2_is_anchor(const uint8_t head[static OTF2_TELLING_BYTES]) {
    return memcmp(head + 2, "OTF2", sizeof "OTF2") == 0;
}
