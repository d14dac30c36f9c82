#include "daemon/system/name-service.h"

#include <jansson.h>
#include <pwd.h>
#include <stdint.h>
#include <stdlib.h>

#include "common/base/buffer.h"

#define ENTRY_BYTES 16384

char *account_name(uid_t uid) {
    struct passwd entry, *found = NULL;
    char strings[ENTRY_BYTES];
    struct buffer name = {0};

    (void)getpwuid_r(uid, &entry, strings, sizeof strings, &found);

    json_auto_t *as_utf8 = found ? json_string(found->pw_name) : NULL;
    if (as_utf8 && *found->pw_name && !strchr(found->pw_name, '/'))
        buffer_append_string(&name, found->pw_name);
    else
        buffer_printf(&name, "%u", uid);
    return buffer_string(&name);
}

bool account_find_uid(const char *name, uid_t *ret) {
    struct passwd entry, *found = NULL;
    char strings[ENTRY_BYTES];

    (void)getpwnam_r(name, &entry, strings, sizeof strings, &found);

    unsigned long long number = strtoull(name, NULL, 10);
    *ret = found ? found->pw_uid : (uid_t)number;
    return found || (name[strspn(name, "0123456789")] == '\0' && number < UINT32_MAX);
}
