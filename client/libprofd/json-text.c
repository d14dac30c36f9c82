#include "client/libprofd/json-text.h"

#include <langinfo.h>
#include <locale.h>
#include <stdint.h>
#include <string.h>

#include "client/libprofd/result.h"

/* Several times what a reply's values take, for each byte of its text and for an empty one. */
#define PARSED_BYTES_PER_BYTE 32
#define PARSED_BYTES_LEAST 4096

/* jansson corrects for a decimal point of one byte, and aborts on a longer one. Only then does this
 * thread change its locale: jansson calls localeconv(), whose result all threads share. */
static locale_t locale_enter_plain(void) {
    if (strlen(nl_langinfo(RADIXCHAR)) == 1)
        return (locale_t)0;

    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static void locale_restore(const locale_t *previous) {
    if (*previous)
        freelocale(uselocale(*previous));
}

/* jansson 2.14's parser overlooks a failure to grow its token buffer, and then drops a character,
 * overruns or aborts. So it is not entered when memory is short. */
static bool has_room_to_parse(size_t length) {
    json_malloc_t allocate;
    json_free_t release;

    if (length > (SIZE_MAX - PARSED_BYTES_LEAST) / PARSED_BYTES_PER_BYTE)
        return false;

    json_get_alloc_funcs(&allocate, &release);
    void *room = allocate(PARSED_BYTES_LEAST + PARSED_BYTES_PER_BYTE * length);
    if (!room)
        return false;
    release(room);
    return true;
}

int json_text_read_object(const char *text, size_t length, json_t **ret, struct error *error) {
    if (!has_room_to_parse(length))
        return out_of_memory(error);

    CLEANUP(locale_restore) UNUSED locale_t previous = locale_enter_plain();
    json_error_t cause;
    json_auto_t *json = json_loadb(text, length, JSON_REJECT_DUPLICATES, &cause);

    /* jansson words no error for most allocations that fail. */
    if (!json && (!cause.text[0] || json_error_code(&cause) == json_error_out_of_memory))
        return out_of_memory(error);
    if (!json)
        return error_set(error, -EINVAL, "invalid JSON at byte %d: %s", cause.position, cause.text);
    if (!json_is_object(json))
        return error_set(error, -EINVAL, "not a JSON object");
    *ret = TAKE(json);
    return 0;
}

size_t json_text_write(const json_t *json, char *text, size_t size) {
    CLEANUP(locale_restore) UNUSED locale_t previous = locale_enter_plain();

    return json_dumpb(json, text, size, JSON_COMPACT);
}

int json_text_new_string(const char *what, const char *text, json_t **ret, struct error *error) {
    json_error_t cause;
    json_t *string = json_pack_ex(&cause, 0, "s", text);

    if (!string && cause.text[0] && json_error_code(&cause) == json_error_invalid_utf8)
        return error_set(error, -EINVAL, "%s is not UTF-8", what);
    if (!string)
        return out_of_memory(error);
    *ret = string;
    return 0;
}

int json_text_set_string(json_t *object, const char *key, const char *text, struct error *error) {
    json_t *string;

    int r = json_text_new_string(key, text, &string, error);
    return r == 0 && json_object_set_new(object, key, string) < 0 ? out_of_memory(error) : r;
}
