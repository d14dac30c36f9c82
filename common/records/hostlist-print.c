/* From names to a hostlist. */
#include <stdint.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/records/hostlist.h"

/* As in Slurm, only a number that ends the name goes into brackets. */
struct host {
    const char *name;
    size_t prefix, digits;
    uint64_t number;
};

static struct host host_of(const char *name) {
    size_t length = strlen(name), prefix = length;

    while (prefix > 0 && name[prefix - 1] >= '0' && name[prefix - 1] <= '9')
        prefix--;
    if (length - prefix > HOSTLIST_MAX_DIGITS)
        prefix = length;
    return (struct host){name, prefix, length - prefix, strtoull(name + prefix, NULL, 10)};
}

static bool share_prefix(const struct host *a, const struct host *b) {
    return a->prefix == b->prefix && memcmp(a->name, b->name, a->prefix) == 0;
}

/* Rack 9 comes before rack 10. */
static int compare_prefixes(const struct host *a, const struct host *b) {
    char first[LIMIT_NAME_BYTES + 1], second[LIMIT_NAME_BYTES + 1];

    *(char *)mempcpy(first, a->name, min_size(a->prefix, LIMIT_NAME_BYTES)) = '\0';
    *(char *)mempcpy(second, b->name, min_size(b->prefix, LIMIT_NAME_BYTES)) = '\0';
    return strverscmp(first, second);
}

static int compare_hosts(const void *left, const void *right) {
    const struct host *a = left, *b = right;

    if (!share_prefix(a, b))
        return compare_prefixes(a, b);
    if (a->digits != b->digits)
        return a->digits < b->digits ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Returns how many are left. */
static size_t sort_uniquely(struct host *hosts, size_t count) {
    size_t kept = 0;

    qsort(hosts, count, sizeof *hosts, compare_hosts);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare_hosts(&hosts[kept - 1], &hosts[i]) != 0)
            hosts[kept++] = hosts[i];
    return kept;
}

/* A range may grow a digit, as from 9 to 10, but not a leading zero. */
static bool continues(const struct host *host, const struct host *next) {
    return next->number == host->number + 1 &&
           (next->digits == host->digits || next->name[next->prefix] != '0');
}

static void print_ranges(struct buffer *out, const struct host *hosts, size_t count) {
    buffer_append(out, hosts->name, hosts->prefix);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && continues(&hosts[last], &hosts[last + 1]))
            last++;
        buffer_append_char(out, first == 0 ? '[' : ',');
        buffer_append_string(out, hosts[first].name + hosts->prefix);
        if (last > first)
            buffer_printf(out, "-%s", hosts[last].name + hosts->prefix);
    }
    buffer_append_char(out, ']');
}

size_t hostlist_print(struct buffer *out, const char *const *names, size_t count) {
    CLEANUP(freep) struct host *hosts = xcalloc(count + 1, sizeof *hosts);

    for (size_t i = 0; i < count; i++)
        hosts[i] = host_of(names[i]);
    count = sort_uniquely(hosts, count);

    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count && hosts[first].digits > 0 && share_prefix(&hosts[first], &hosts[end]);)
            end++;
        if (first > 0)
            buffer_append_char(out, ',');
        if (end - first == 1)
            buffer_append_string(out, hosts[first].name);
        else
            print_ranges(out, hosts + first, end - first);
    }
    return count;
}
