#include "client/profctl/run/identity.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/profctl/run/slurm.h"
#include "client/support/private-directory.h"
#include "client/support/sysfs.h"
#include "common/base/system.h"

/* Longer than a job runs. */
#define CLAIM_KEPT_S (60 * 86400.0)
/* One claim in this many clears out the old ones. */
#define CLAIMS_PER_SWEEP 256
#define SUFFIX_DIGITS 12

void identity_make_token(char token[static HASH_HEX_SIZE]) {
    struct hash random;

    arc4random_buf(&random, sizeof random);
    hash_to_hex(random, token);
}

static void sweep_claims(const char *directory) {
    CLEANUP(globfree) glob_t claims = sysfs_find(directory, "/*");
    struct stat status;

    for (size_t i = 0; i < claims.gl_pathc; i++)
        if (lstat(claims.gl_pathv[i], &status) == 0 &&
            system_time() - (double)status.st_mtime > CLAIM_KEPT_S)
            unlink(claims.gl_pathv[i]);
}

/* An empty file decides, since runs may start at once and the daemon may be down. */
static bool claim(const char *socket, const char *task, const char *id) {
    CLEANUP(buffer_done) struct buffer path = {0};
    const char *temporary = getenv("TMPDIR");
    struct hash hash = HASH_INIT;
    char name[HASH_HEX_SIZE];

    buffer_printf(&path, "%s/profd-claims-%u", temporary && *temporary ? temporary : "/tmp",
                  geteuid());
    if (!private_directory_make(buffer_string(&path)))
        return false;
    if (arc4random_uniform(CLAIMS_PER_SWEEP) == 0)
        sweep_claims(buffer_string(&path));

    hash_add_string(&hash, socket);
    hash_add_string(&hash, task);
    hash_add_string(&hash, id);
    hash_to_hex(hash, name);
    buffer_printf(&path, "/%s", name);
    return mknod(buffer_string(&path), S_IFREG | 0600, 0) == 0;
}

void identity_fill_json(json_t *record, const char *socket) {
    CLEANUP(buffer_done) struct buffer id = {0};
    char token[HASH_HEX_SIZE];

    if (json_member(record, "id"))
        return;

    identity_make_token(token);
    if (!slurm_job_id(&id)) {
        json_put_text(record, "id", token);
        return;
    }

    if (!slurm_may_be_whole_job() || !claim(socket, json_word(record, "task"), buffer_string(&id)))
        buffer_printf(&id, "/%.*s", SUFFIX_DIGITS, token);
    json_put_text(record, "recorded_by", "wrapper");
    json_put_text(record, "id", buffer_string(&id));
}
