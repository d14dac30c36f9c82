/* 128-bit FNV-1a. Ids made with it are in users' stores, so its values must never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_HEX_SIZE 33

struct hash {
    uint64_t high;
    uint64_t low;
};

#define HASH_INIT ((struct hash){0x6c62272e07bb0142U, 0x62b821756295c58dU})

void hash_add(struct hash *hash, const void *bytes, size_t length);
/* Includes the NUL, so that "ab", "c" differs from "a", "bc". */
void hash_add_string(struct hash *hash, const char *text);
/* The same on hosts of either byte order. */
void hash_add_number(struct hash *hash, double number);

/* A value that no other call gives, on any host. */
struct hash hash_random(void);

void hash_to_hex(struct hash hash, char hex[static HASH_HEX_SIZE]);

/* Spreads every bit of a key over all 64, for tables. One to one. */
static inline uint64_t hash_mix(uint64_t key) {
    key = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15U;
    key = (key ^ (key >> 29)) * 0x9e3779b97f4a7c15U;
    return key ^ (key >> 32);
}

/* A key for tables. Each half alone is blind to some of the input. */
static inline uint64_t hash_fold(struct hash hash) {
    return hash_mix(hash.high) ^ hash.low;
}

static inline uint64_t hash_of_string(const char *text) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, text);
    return hash_fold(hash);
}

/* For telling damage or change, at several times the speed. Its values are of this machine and this
 * release only. A text may be summed in pieces, if all but the last are whole words. */
uint64_t checksum_add(uint64_t sum, const void *bytes, size_t length);
