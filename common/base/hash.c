#include "common/base/hash.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FNV_PRIME (((__uint128_t)1 << 88) + 0x13b)

void hash_add(struct hash *hash, const void *bytes, size_t length) {
    __uint128_t state = (__uint128_t)hash->high << 64 | hash->low;

    for (size_t i = 0; i < length; i++)
        state = (state ^ ((const uint8_t *)bytes)[i]) * FNV_PRIME;
    *hash = (struct hash){(uint64_t)(state >> 64), (uint64_t)state};
}

void hash_add_string(struct hash *hash, const char *text) {
    hash_add(hash, text, strlen(text) + 1);
}

void hash_add_number(struct hash *hash, double number) {
    uint64_t bits;

    memcpy(&bits, &number, sizeof bits);
    bits = htobe64(bits);
    hash_add(hash, &bits, sizeof bits);
}

struct hash hash_random(void) {
    struct hash hash;

    arc4random_buf(&hash, sizeof hash);
    return hash;
}

void hash_to_hex(struct hash hash, char hex[static HASH_HEX_SIZE]) {
    snprintf(hex, HASH_HEX_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}

/* The constant keeps zeros from leaving a sum of 0 as it is. */
uint64_t checksum_add(uint64_t sum, const void *bytes, size_t length) {
    const char *next = bytes;
    uint64_t word;

    for (; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        sum = hash_mix(sum + word) + 1;
    }
    if (length == 0)
        return sum;

    for (word = 1; length > 0; length--)
        word = word << 8 | (unsigned char)*next++;
    return hash_mix(sum + word) + 1;
}
