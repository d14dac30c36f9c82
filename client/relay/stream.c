#include "client/relay/stream.h"

#include <errno.h>
#include <string.h>

#define MOST_REPLICAS 3
/* Marks a stream as ours to change. One that an admin made is left as it is. */
#define DESCRIPTION "Events of profd. Created by profd-relay"

static void jsStreamInfo_Destroyp(jsStreamInfo **info) {
    jsStreamInfo_Destroy(*info);
}

static int get_info(const struct broker *broker, jsStreamInfo **ret, struct error *error) {
    const char *name = broker->settings->stream;
    jsErrCode code = 0;

    natsStatus status = js_GetStreamInfo(ret, broker->jetstream, name, NULL, &code);
    if (status == NATS_NOT_FOUND)
        return error_set(error, -ENOENT, "NATS has no stream %s", name);
    return broker_result(broker, status, "find the stream", error);
}

static bool is_ours(const jsStreamConfig *config) {
    return config->Description && strcmp(config->Description, DESCRIPTION) == 0;
}

int stream_inspect(const struct broker *broker, struct stream *ret, struct error *error) {
    CLEANUP(jsStreamInfo_Destroyp) jsStreamInfo *info = NULL;

    int r = get_info(broker, &info, error);
    if (r < 0)
        return r;

    bool is_clustered = info->Cluster && info->Cluster->Name;
    /* A server answers for a stream without a leader, but only from what it happens to have. */
    if (!info->Config || (is_clustered && !info->Cluster->Leader))
        return error_set(error, -ECOMM, "cannot find the stream: it has no leader");

    *ret = (struct stream){
        .identity = {info->Created, info->State.Msgs > 0 ? info->State.FirstTime : 0},
        .last_seq = (int64_t)info->State.LastSeq,
        .publishers = info->State.NumSubjects,
        .replicas = info->Config->Replicas,
        .can_widen =
            is_clustered && is_ours(info->Config) && info->Config->Replicas < MOST_REPLICAS,
    };
    return 0;
}

/* If relays raced to create a stream, its servers can differ on when that was. */
bool stream_is(const struct stream *stream, struct stream_identity known) {
    return stream->identity.created_ns == known.created_ns ||
           (known.first_stored_ns != 0 &&
            stream->identity.first_stored_ns == known.first_stored_ns);
}

/* Relays that race ask for the same, which the broker grants to all of them. */
static natsStatus add(const struct broker *broker, int replicas, jsErrCode *code) {
    struct subject subject = broker_subject(broker, TOPIC_EVENTS, ">", NULL);
    jsStreamConfig config;

    jsStreamConfig_Init(&config);
    config.Name = broker->settings->stream;
    config.Description = DESCRIPTION;
    config.Subjects = (const char *[]){subject.text};
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Replicas = replicas;
    return js_AddStream(NULL, broker->jetstream, &config, NULL, code);
}

int stream_create(const struct broker *broker, struct error *error) {
    jsErrCode code = 0;

    /* A cluster answers only once it has a majority, so it never has to make do with one. */
    natsStatus status = add(broker, MOST_REPLICAS, &code);
    if (code == JSStreamReplicasNotSupportedErr)
        status = add(broker, 1, &code);
    else if (code == JSClusterNoPeersErr || code == JSInsufficientResourcesErr)
        status = add(broker, MOST_REPLICAS - 1, &code);

    if (code == JSStreamNameExistErr)
        return 0;
    return broker_result(broker, status, "create the stream", error);
}

int stream_widen(const struct broker *broker, struct error *error) {
    CLEANUP(jsStreamInfo_Destroyp) jsStreamInfo *info = NULL;

    int r = get_info(broker, &info, error);
    if (r < 0)
        return r;

    info->Config->Replicas = MOST_REPLICAS;
    return broker_result(broker, js_UpdateStream(NULL, broker->jetstream, info->Config, NULL, NULL),
                         "add a replica to the stream", error);
}
