#include "common/base/hash.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The prime is 2^88 + 0x13b. */
#define FNV_PRIME_SHIFT 88
#define FNV_PRIME_REST 0x13b

#ifdef __SIZEOF_INT128__
void hash_add(struct hash *hash, const void *bytes, size_t length) {
    const __uint128_t prime = ((__uint128_t)1 << FNV_PRIME_SHIFT) + FNV_PRIME_REST;
    __uint128_t state = (__uint128_t)hash->high << 64 | hash->low;

    for (size_t i = 0; i < length; i++)
        state = (state ^ ((const uint8_t *)bytes)[i]) * prime;
    *hash = (struct hash){(uint64_t)(state >> 64), (uint64_t)state};
}
#else
/* The same by long multiplication, for 32-bit machines. On others it would be slower. */
void hash_add(struct hash *hash, const void *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        uint64_t low = hash->low ^ ((const uint8_t *)bytes)[i];
        uint64_t bottom = (low & UINT32_MAX) * FNV_PRIME_REST;
        uint64_t carry = ((low >> 32) * FNV_PRIME_REST + (bottom >> 32)) >> 32;

        hash->high = hash->high * FNV_PRIME_REST + (low << (FNV_PRIME_SHIFT - 64)) + carry;
        hash->low = low * FNV_PRIME_REST;
    }
}
#endif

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
