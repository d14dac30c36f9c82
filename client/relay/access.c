#include "client/relay/access.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

#define MAX_SERVERS 64
#define MAX_SECRET_BYTES 4096

/* A password may hold any character, so all up to the last @ goes. */
void access_hide_secrets(char *text) {
    char *scheme_end = strstr(text, "://"), *at = strrchr(text, '@');

    if (scheme_end && at && at > scheme_end)
        memmove(scheme_end + strlen("://"), at + 1, strlen(at + 1) + 1);
}

struct error access_explain(natsStatus status) {
    natsStatus last;
    const char *detail = nats_GetLastError(&last);
    struct error why;

    /* A detail starts with libnats's file and line. */
    detail = detail && last == status ? strstr(detail, "): ") : NULL;
    error_format(&why, "%s", detail ? detail + strlen("): ") : natsStatus_GetText(status));
    access_hide_secrets(why.message);
    return why;
}

static int check(natsStatus status, const char *what, struct error *error) {
    if (status == NATS_OK)
        return 0;
    return error_set(error, -EINVAL, "cannot use %s: %s", what, access_explain(status).message);
}

struct servers {
    char *text;
    const char *urls[MAX_SERVERS];
    int count;
};

static void servers_done(struct servers *servers) {
    free(servers->text);
}

/* No message quotes a URL, which may hold a password. */
static int check_url(const char *url, struct error *error) {
    const char *scheme_end = strstr(url, "://"), *at = strrchr(url, '@');
    const char *host = at ? at + 1 : scheme_end ? scheme_end + strlen("://") : url;
    const char *port = strchr(host + (*host == '[' ? strcspn(host, "]") : 0), ':');
    char *end = NULL;
    long number = port ? strtol(port + 1, &end, 10) : 0;

    if (scheme_end && strncasecmp(url, "nats://", 7) != 0 && strncasecmp(url, "tls://", 6) != 0)
        return error_set(error, -EINVAL, "a URL of --nats must start with nats:// or tls://");
    if (!*host || host == port)
        return error_set(error, -EINVAL, "a URL of --nats has no host");
    if (port && (number < 1 || number > UINT16_MAX || (*end && *end != '/')))
        return error_set(error, -EINVAL, "a URL of --nats has a bad port");
    return 0;
}

static int split_urls(const char *urls, struct servers *servers, struct error *error) {
    char *rest = servers->text = xstrdup(urls);
    int r = 0;

    for (; rest && r == 0; servers->count++) {
        if (servers->count == MAX_SERVERS)
            return error_set(error, -EINVAL, "--nats takes at most %d URLs", MAX_SERVERS);
        servers->urls[servers->count] = text_trim(strsep(&rest, ","));
        r = check_url(servers->urls[servers->count], error);
    }
    return r;
}

int access_check_urls(const char *urls, struct error *error) {
    CLEANUP(servers_done) struct servers servers = {0};

    return split_urls(urls, &servers, error);
}

static int set_servers(natsOptions *options, const char *urls, struct error *error) {
    CLEANUP(servers_done) struct servers servers = {0};

    int r = split_urls(urls, &servers, error);
    if (r < 0)
        return r;
    return check(natsOptions_SetServers(options, servers.urls, servers.count), "--nats", error);
}

static int check_readable(const struct settings *settings, struct error *error) {
    const char *paths[] = {settings->ca_file, settings->cert_file, settings->key_file,
                           settings->creds_file};

    for (size_t i = 0; i < ELEMENTS(paths); i++)
        if (paths[i] && access(paths[i], R_OK) < 0)
            return error_set(error, -EINVAL, "cannot read %s: %m", paths[i]);
    return 0;
}

static int set_tls(natsOptions *options, const struct settings *settings, struct error *error) {
    const char *ca = settings->ca_file, *cert = settings->cert_file;
    const char *key = settings->key_file ? settings->key_file : cert;

    /* libnats ignores the scheme, and would talk in the clear to a server that offers no TLS. */
    if (!ca && !cert && !strcasestr(settings->urls, "tls://"))
        return 0;

    int r = check(natsOptions_SetSecure(options, true), "TLS", error);
    if (r == 0 && ca)
        r = check(natsOptions_LoadCATrustedCertificates(options, ca), ca, error);
    if (r == 0 && cert)
        r = check(natsOptions_LoadCertificatesChain(options, cert, key), cert, error);
    return r;
}

static int read_secret(const char *path, char secret[static MAX_SECRET_BYTES],
                       struct error *error) {
    FILE *file = fopen(path, "re");

    if (!file)
        return error_set(error, -EINVAL, "cannot read %s: %m", path);
    if (!fgets(secret, MAX_SECRET_BYTES, file))
        *secret = '\0';
    fclose(file);

    secret[strcspn(secret, "\r\n")] = '\0';
    return *secret ? 0 : error_set(error, -EINVAL, "%s has no secret on its first line", path);
}

static int set_identity(natsOptions *options, const struct settings *settings,
                        struct error *error) {
    const char *creds = settings->creds_file;
    const char *path = settings->user ? settings->password_file : settings->token_file;
    char secret[MAX_SECRET_BYTES];

    if (creds)
        return check(natsOptions_SetUserCredentialsFromFiles(options, creds, NULL), creds, error);
    if (!path)
        return 0;

    int r = read_secret(path, secret, error);
    if (r < 0)
        return r;
    return check(settings->user ? natsOptions_SetUserInfo(options, settings->user, secret)
                                : natsOptions_SetToken(options, secret),
                 path, error);
}

int access_options(const struct settings *settings, natsOptions **ret, struct error *error) {
    CLEANUP(natsOptions_Destroyp) natsOptions *options = NULL;

    int r = check(natsOptions_Create(&options), "libnats", error);
    if (r == 0)
        r = set_servers(options, settings->urls, error);
    if (r == 0)
        r = check_readable(settings, error);
    if (r == 0)
        r = set_tls(options, settings, error);
    if (r == 0)
        r = set_identity(options, settings, error);
    if (r == 0)
        *ret = TAKE(options);
    return r;
}
