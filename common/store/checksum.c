#include "common/store/checksum.h"

#include <endian.h>
#include <string.h>

/* 2^64 divided by the golden ratio. It is odd, so multiplying by it loses no bit. */
#define MULTIPLIER 0x9e3779b97f4a7c15U

/* One to one in each argument, so a change within one word always changes the result. */
static uint64_t add_word(uint64_t sum, uint64_t word) {
    sum = (sum ^ word) * MULTIPLIER;
    sum = (sum ^ (sum >> 32)) * MULTIPLIER;
    return (sum ^ (sum >> 29)) + 1;
}

static uint64_t add_words(uint64_t sum, const uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        sum = add_word(sum, words[i]);
    return sum;
}

static uint64_t add_text(uint64_t sum, const char *text) {
    size_t length = strlen(text);
    uint64_t word;

    sum = add_word(sum, length);
    for (; length >= sizeof word; length -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        sum = add_word(sum, le64toh(word));
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)text[length - 1];
    return add_word(sum, word);
}

/* SQLite does not keep the sign of a zero. */
static uint64_t bits_of(double number) {
    uint64_t bits = 0;

    if (number != 0)
        memcpy(&bits, &number, sizeof bits);
    return bits;
}

uint64_t checksum_of_event(const struct log_event *event) {
    const uint64_t numbers[] = {(uint64_t)event->position, (uint64_t)event->step,
                                (uint64_t)event->seq, bits_of(event->at), event->trusted};
    uint64_t sum = add_words(0, numbers, ELEMENTS(numbers));

    sum = add_text(sum, event->origin);
    sum = add_text(sum, event->user);
    sum = add_text(sum, event->kind);
    return add_text(sum, event->body);
}

uint64_t checksum_of_head(const struct log_head *head) {
    const uint64_t numbers[] = {head->log_id, head->commits, head->events, (uint64_t)head->last,
                                head->total};

    return add_words(0, numbers, ELEMENTS(numbers));
}

uint64_t checksum_of_meta(const char *key, const char *value) {
    return add_text(add_text(0, key), value);
}
