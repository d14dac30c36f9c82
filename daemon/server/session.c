#include "daemon/server/session.h"

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/methods/method.h"
#include "daemon/server/reply.h"

/* How long a busy client can keep another waiting, beyond its one request in hand. */
#define TURN_S 0.0005

/* No method takes as many, and access is checked on a copy of them. */
#define MAX_PARAMS 256

struct envelope {
    json_t *id;
    bool wants_reply;
    const struct method *method;
    json_t *params; /* NULL if there are none */
};

static void drop_work(struct session *session) {
    sliced_work_free(TAKE(session->work));
    buffer_done(&session->draft);
}

static void drop_parsing(struct session *session) {
    if (session->parsing)
        background_task_release(&TAKE(session->parsing)->background);
}

void session_abandon(struct session *session) {
    lines_done(&session->input);
    session->input = (struct lines){.ended = true};
    session->stage = SESSION_OVER;
    session->abandoned = true;
    drop_parsing(session);
    drop_work(session);
    parsed_line_done(&session->line);
    stream_free(TAKE(session->stream));
    service_hand_over_parts(session->service);
    supervised_leave(&session->service->supervised, TAKE(session->reported));
    background_task_release(TAKE(session->background));
}

void session_done(struct session *session) {
    session_abandon(session);
    outbox_done(&session->outbox);
    if (session->backup_fd >= 0)
        workers_close(session->service->workers, session->backup_fd);
}

bool session_is_idle(const struct session *session) {
    return !session->stream && !session->background && session->outbox.n_pending == 0 &&
           session->backup_fd < 0 && !session->parsing && !session->work;
}

size_t session_held_bytes(const struct session *session) {
    /* One event may need most of the budget, and could then never be imported or relayed. */
    if (session->abandoned || session->carries_events)
        return 0;
    return session->input.input.capacity + outbox_bytes(&session->outbox) + session->line.bytes +
           session->draft.capacity + (session->work ? session->work->bytes : 0);
}

static void end_line(struct session *session) {
    buffer_append_char(outbox_tail(&session->outbox), '\n');
}

/* Something that is not a request is answered even if it has no id; a notification never is. */
static int open_envelope(json_t *json, struct envelope *envelope, struct error *error) {
    json_t *id = json_object_get(json, "id"), *params = json_member(json, "params");
    const char *version = json_text(json, "jsonrpc"), *method = json_text(json, "method");

    envelope->wants_reply = true;
    if (!json_is_object(json))
        return error_set(error, -EBADRQC, "a request must be an object, got %s",
                         json_describe(json));
    if (id && !json_is_string(id) && !json_is_number(id) && !json_is_null(id))
        return error_set(error, -EBADRQC, "id must be a string, a number or null");

    envelope->id = id;
    if (!version || strcmp(version, "2.0") != 0)
        return error_set(error, -EBADRQC, "jsonrpc must be \"2.0\"");
    if (!method)
        return error_set(error, -EBADRQC, "method must be a string");
    if (params && !json_is_object(params) && !json_is_array(params))
        return error_set(error, -EBADRQC, "params must be an object, got %s",
                         json_describe(params));

    envelope->wants_reply = id != NULL;
    envelope->method = method_find(method);
    envelope->params = json_is_object(params) ? params : NULL;
    if (!envelope->method)
        return error_set(error, -ENOSYS, "no method is named \"%.100s\"", method);
    if (json_array_size(params) > 0)
        return error_set(error, -EINVAL, "params must be given by name, in an object");
    if (json_object_size(params) > MAX_PARAMS)
        return error_set(error, -EINVAL, "params has %zu members, and no method takes as many",
                         json_object_size(params));
    return 0;
}

static struct request new_request(struct session *session, json_t *params) {
    return (struct request){
        .model = &session->service->model,
        .config = &session->service->config,
        .selections = &session->service->selections,
        .service = session->service,
        .caller = peer_as_caller(session->peer, &session->service->config),
        .params = params ? json_incref(params) : must(json_object()),
        .settled = session->outbox.n_pending == 0,
        .turn_ends_s = session->turn_ends_s,
        .work = session->work,
        .background = session->background,
        .backup_fd = &session->backup_fd,
        .reported = &session->reported,
    };
}

static void follow_background_task(struct session *session, struct background_task *awaited) {
    background_task_release(session->background);
    session->background = awaited;
    if (awaited) {
        awaited->wake = session->outbox.wake;
        awaited->waiter = &session->outbox;
    }
}

static void count_request(struct session *session, const struct method *method, int result,
                          double began_s) {
    struct metrics *metrics = &session->service->metrics;
    size_t number = method ? method_number(method) : MAX_METHODS;

    metrics->requests[number].served += result >= 0;
    metrics->requests[number].refused += result < 0;
    latencies_add(&metrics->serving, session->worked_s + system_uptime_s() - began_s);
    session->worked_s = 0;
}

static void refuse_line(struct session *session, int code, const struct error *error) {
    count_request(session, NULL, code, system_uptime_s());
    reply_error(outbox_tail(&session->outbox), NULL, code, error);
    end_line(session);
}

static void conclude_change(struct session *session, struct request *request,
                            struct receipt receipt) {
    if (request->change_is_moot) {
        outbox_acknowledge(&session->outbox, request->change, receipt);
        change_free(request->change);
    } else
        outbox_store(&session->outbox, session->service, &request->caller, request->change,
                     receipt);
}

/* A reply that takes several turns is kept aside, since the request may yet fail. */
static void keep_draft(struct session *session, const struct request *request, struct buffer *out,
                       size_t start) {
    if (request->result.out == out)
        buffer_append(&session->draft, out->data + start, out->length - start);
    session->draft_needs_comma = request->result.needs_comma;
    out->length = start;
}

static void finish_reply(struct session *session, struct request *request, struct buffer *out) {
    reply_end(&request->result);
    if (request->result.out != out)
        buffer_append(out, session->draft.data, session->draft.length);
    drop_work(session);
}

static bool is_unfinished(int result) {
    return result == REQUEST_UNSETTLED || result == REQUEST_PAUSED;
}

/* Leaves the reply in the outbox, or on an error perhaps a part of one. */
static int call(struct session *session, const struct envelope *envelope, struct error *error) {
    CLEANUP(request_done) struct request request = new_request(session, envelope->params);
    struct buffer *out = outbox_tail(&session->outbox);
    size_t start = out->length;

    request.result = session->work ? (struct writer){&session->draft, session->draft_needs_comma}
                                   : reply_begin(out, envelope->id);
    int r = method_serve(envelope->method, &request);
    session->work = request.work;
    follow_background_task(session, request.awaited);
    if (is_unfinished(r) && request.work)
        keep_draft(session, &request, out, start);
    if (is_unfinished(r))
        return r;
    finish_reply(session, &request, out);

    if (r < 0 || request.change || !envelope->wants_reply)
        out->length = start;
    if (r < 0)
        *error = request.error;
    else if (request.change)
        conclude_change(
            session, &request,
            (struct receipt){envelope->wants_reply ? RECEIPT_REPLY : RECEIPT_NONE, envelope->id});
    session->stream = request.stream;
    return r;
}

/* Returns 0, or why the request is unfinished. Then the outbox is as it was. */
static int serve(struct session *session, json_t *json, bool in_batch) {
    struct buffer *out = outbox_tail(&session->outbox);
    struct envelope envelope = {0};
    size_t start = out->length;
    double began_s = system_uptime_s();
    struct error error;

    int r = open_envelope(json, &envelope, &error);
    bool streams = envelope.method && envelope.method->kind == METHOD_STREAM;

    if (in_batch && envelope.wants_reply)
        buffer_append_char(out, session->batch_has_reply ? ',' : '[');
    if (in_batch && streams)
        r = error_set(&error, -EBADRQC, "%s cannot be part of a batch", envelope.method->name);
    if (r == 0)
        r = call(session, &envelope, &error);
    if (is_unfinished(r)) {
        out->length = start;
        session->worked_s += system_uptime_s() - began_s;
        return r;
    }

    count_request(session, envelope.method, r, began_s);
    if (r < 0 && envelope.wants_reply)
        reply_error(out, envelope.id, r, &error);
    if (in_batch)
        session->batch_has_reply |= envelope.wants_reply;
    else if (envelope.wants_reply)
        end_line(session);

    /* The trace may be on its way even if it was refused, and must not be read as requests. */
    if (streams && !in_batch)
        session->stage = r < 0 ? SESSION_OVER : SESSION_TRACE;
    return 0;
}

/* Serves the line's next request, and returns as serve() does. */
static int continue_line(struct session *session) {
    json_t *line = session->line.json;
    bool is_batch = json_array_size(line) > 0;

    int r =
        serve(session, is_batch ? json_array_get(line, session->batch_position) : line, is_batch);
    if (r < 0)
        return r;
    /* Each is freed in its own turn. */
    if (is_batch)
        json_array_set_new(line, session->batch_position++, json_null());
    if (session->batch_position < json_array_size(line))
        return 0;

    if (session->batch_has_reply)
        buffer_append_string(outbox_tail(&session->outbox), "]\n");
    session->batch_has_reply = false;
    session->batch_position = 0;
    parsed_line_done(&session->line);
    return 0;
}

static void hand_to_parser(struct session *session, struct span text) {
    session->parsing = line_parse_in_background(text, session->service->workers);
    session->parsing->background.wake = session->outbox.wake;
    session->parsing->background.waiter = &session->outbox;
    lines_release(&session->input);
}

static void take_from_parser(struct session *session) {
    struct line_parsing *parsing = session->parsing;

    if (parsing->background.result < 0)
        refuse_line(session, parsing->background.result, &parsing->background.error);
    session->line = (struct parsed_line){TAKE(parsing->line.json), parsing->line.bytes};
    drop_parsing(session);
}

/* Returns false if no line has arrived. */
static bool begin_line(struct session *session) {
    const struct config *config = &session->service->config;
    struct span text = lines_peek(&session->input);
    struct error error;

    bool is_event = text.length > LONG_LINE_BYTES && line_announces_event(text) &&
                    peer_as_caller(session->peer, config).trusted;
    size_t most_bytes = is_event ? LIMIT_EVENT_BYTES : LIMIT_LINE_BYTES;
    session->carries_events |= is_event;

    enum line_status status = lines_next(&session->input, most_bytes, &text);
    if (status == LINE_NONE || (status == LINE_READY && span_is_blank(text)))
        return status != LINE_NONE;

    int r = 0;
    if (status == LINE_TOO_LONG)
        r = error_set(&error, -E2BIG, "the line is longer than %zu bytes", most_bytes);
    else if (text.length > LONG_LINE_BYTES && peer_is_ordinary(session->peer, config))
        hand_to_parser(session, text);
    else
        r = line_parse(text, is_event, &session->line, &error);
    if (r < 0)
        refuse_line(session, r, &error);
    return true;
}

static int record_trace(struct session *session, json_t *run, struct error *error) {
    CLEANUP(request_done) struct request request = new_request(session, run);

    int r = method_call(method_find("observe"), &request);
    if (r < 0)
        *error = request.error;
    else
        conclude_change(session, &request, (struct receipt){RECEIPT_TRACE_DONE});
    return r;
}

/* The last part of several gets the receipt, so each is held until the next comes. */
struct handing_over {
    struct session *session;
    struct change *part;
    struct caller caller;
};

static void store_part(struct handing_over *handing, struct receipt receipt) {
    struct session *session = handing->session;

    outbox_store(&session->outbox, session->service, &handing->caller, handing->part, receipt);
}

static void take_part(void *context, struct change *part, const struct caller *caller) {
    struct handing_over *handing = context;

    if (handing->part)
        store_part(handing, (struct receipt){RECEIPT_NONE});
    handing->part = part;
    handing->caller = *caller;
}

/* Returns whether any is being stored, and `trace.done` follows that. */
static bool record_parts(struct session *session) {
    struct handing_over handing = {session};

    if (session->service->relay.exists)
        stream_hand_over(session->stream, &session->service->model, take_part, &handing);
    if (handing.part)
        store_part(&handing, (struct receipt){RECEIPT_TRACE_DONE});
    return handing.part;
}

static void continue_trace(struct session *session) {
    struct span bytes = lines_take_rest(&session->input);
    json_auto_t *run = NULL;
    struct error error;

    int r = stream_feed(session->stream, bytes.bytes, bytes.length, &error);
    lines_release(&session->input);
    if (r == 0 && !session->input.ended)
        return;

    if (r == 0)
        r = stream_finish(session->stream, &run, &error);
    if (run)
        stream_await_wrapper(session->stream, &session->service->supervised,
                             &session->service->model, &run);
    if (run)
        r = record_trace(session, run, &error);
    if (r < 0 || (!run && !record_parts(session)))
        reply_trace_done(outbox_tail(&session->outbox),
                         stream_verdict(session->stream, &session->service->model), r, &error);

    end_line(session);
    stream_free(TAKE(session->stream));
    service_hand_over_parts(session->service);
    session->stage = SESSION_OVER;
}

static enum session_need take_turn(struct session *session) {
    session->turn_ends_s = system_uptime_s() + TURN_S;
    if (session->stage != SESSION_OVER &&
        (!peer_as_caller(session->peer, &session->service->config).user ||
         (session->background && !session->background->finished)))
        return SESSION_NEEDS_OUTBOX;

    for (int served = 0; session->stage == SESSION_REQUESTS; served++) {
        if (session->parsing && !session->parsing->background.finished)
            return SESSION_NEEDS_PARSER;
        if (session->parsing)
            take_from_parser(session);
        if (outbox_is_blocked(&session->outbox))
            return SESSION_NEEDS_OUTBOX;
        if (served > 0 && system_uptime_s() > session->turn_ends_s)
            return SESSION_NEEDS_TURN;
        if (!session->line.json && !begin_line(session))
            break;

        int r = session->line.json ? continue_line(session) : 0;
        if (r < 0)
            return r == REQUEST_PAUSED ? SESSION_NEEDS_TURN : SESSION_NEEDS_OUTBOX;
    }

    if (session->stage == SESSION_TRACE && outbox_is_blocked(&session->outbox))
        return SESSION_NEEDS_OUTBOX;
    if (session->stage == SESSION_TRACE)
        continue_trace(session);
    if (session->stage == SESSION_OVER)
        lines_take_rest(&session->input);
    return session->input.ended ? SESSION_NEEDS_NOTHING : SESSION_NEEDS_INPUT;
}

enum session_need session_run(struct session *session) {
    enum session_need need = take_turn(session);

    service_flush(session->service);
    return need;
}
