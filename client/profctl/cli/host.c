#include "client/profctl/cli/host.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "common/base/limits.h"
#include "common/base/text.h"

int host_name_node(struct invocation *invocation, const char *option) {
    const char *name = getenv("SLURMD_NODENAME");
    struct utsname host;

    if (invocation->n_operands > 0)
        name = invocation->operands[0];
    else if (!name || !*name) {
        uname(&host);
        host.nodename[strcspn(host.nodename, ".")] = '\0';
        name = host.nodename;
    }

    if (!*name || strlen(name) > LIMIT_NAME_BYTES || !text_is_utf8(name))
        return error_set(&invocation->error, COMMAND_MISUSED, "\"%.60s\" cannot name a node", name);
    json_put_text(invocation->options, option, name);
    return 0;
}
