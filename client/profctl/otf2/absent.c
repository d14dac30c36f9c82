/* Stands in for the reader in a build without libotf2. */
#include <errno.h>

#include "client/profctl/otf2/otf2.h"

int otf2_play(UNUSED const char *anchor, UNUSED enum otf2_scope scope,
              UNUSED struct trace_sink sink, UNUSED json_t **ret_facts, struct error *error) {
    return error_set(error, -EINVAL,
                     "this profctl was built without OTF2; install libotf2 (on Debian, "
                     "libopen-trace-format2-dev) and build it with -Dotf2=enabled");
}
