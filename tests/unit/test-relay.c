/* The relay's messages: whole, in pieces and damaged. */
#include "client/relay/pieces.h"
#include "tests/unit/support.h"

static struct span span_of(const struct buffer *buffer) {
    return (struct span){buffer->data, buffer->length};
}

static struct buffer random_text(size_t length) {
    struct buffer text = {0};

    while (text.length < length)
        buffer_append_char(&text, (char)random_below(256));
    return text;
}

static int pass_piece(struct cutter *cutter, struct joiner *joiner, size_t max_payload,
                      struct buffer *whole) {
    CLEANUP(buffer_done) struct buffer piece = {0};
    CLEANUP(message_done) struct message message;
    struct error error;

    cutter_next(cutter, &piece);
    assert_in_range(piece.length, 1, max_payload);
    assert_int_equal(message_parse(&message, span_of(&piece), &error), 0);
    assert_true(message_is_piece(&message));
    return joiner_add(joiner, &message, "", 0, whole, &error);
}

TEST(interleaved_pieces_make_their_texts_again) {
    for (int round = 0; round < 200; round++) {
        CLEANUP(joiner_done) struct joiner joiner = {0};
        size_t max_payload = 200 + random_below(300);
        struct buffer texts[3];
        struct cutter cutters[ELEMENTS(texts)];

        for (size_t i = 0; i < ELEMENTS(texts); i++) {
            texts[i] = random_text(max_payload + 1 + random_below(2000));
            cutters[i] = cutter_begin(span_of(&texts[i]), max_payload);
        }
        for (size_t left = ELEMENTS(texts); left > 0;) {
            CLEANUP(buffer_done) struct buffer whole = {0};
            size_t i = random_below(ELEMENTS(texts));

            if (cutters[i].taken == cutters[i].count)
                continue;

            int r = pass_piece(&cutters[i], &joiner, max_payload, &whole);
            assert_int_equal(r, cutters[i].taken == cutters[i].count);
            if (r == 0)
                continue;
            assert_int_equal(whole.length, texts[i].length);
            assert_memory_equal(whole.data, texts[i].data, whole.length);
            buffer_done(&texts[i]);
            left--;
        }
        assert_int_equal(joiner.count, 0);
    }
}

TEST(a_text_that_lost_a_piece_is_given_up_or_sent_again) {
    CLEANUP(joiner_done) struct joiner joiner = {0};
    CLEANUP(buffer_done) struct buffer text = random_text(2500), lost = {0}, whole = {0};
    const size_t max_payload = 1000;

    for (int is_sent_again = 0; is_sent_again < 2; is_sent_again++) {
        struct cutter cutter = cutter_begin(span_of(&text), max_payload), again = cutter;

        assert_int_equal(pass_piece(&cutter, &joiner, max_payload, &whole), 0);
        cutter_next(&cutter, &lost);
        assert_int_equal(pass_piece(&cutter, &joiner, max_payload, &whole), 0);
        assert_int_equal(joiner.count, 1);

        for (size_t i = 1; is_sent_again && i <= again.count; i++)
            assert_int_equal(pass_piece(&again, &joiner, max_payload, &whole), i == again.count);
        joiner_expire(&joiner, is_sent_again ? 0 : INT64_MAX);
        assert_int_equal(joiner.count, 0);
    }
}

TEST(a_damaged_message_yields_only_whole_objects) {
    json_auto_t *event = members("'origin':'a','seq':4,'body':{'task':'t\\n'}");
    size_t events_read = 0;

    for (int round = 0; round < 20000; round++) {
        CLEANUP(buffer_done) struct buffer text = {0};
        CLEANUP(message_done) struct message message;
        struct error error;
        struct span line;
        json_t *parsed = NULL;

        message_begin(&text, "a", (struct range){3, 4});
        message_add_event(&text, event);
        message_add_event(&text, event);
        text.data[random_below(text.length)] = (char)random_below(256);
        text.length -= random_below(4);
        if (message_parse(&message, span_of(&text), &error) < 0)
            continue;

        assert_true(!message.origin ||
                    (message.range.from > 0 && broker_takes_name(message.origin)));
        for (int r; (r = message_next_event(&message, &parsed, &line, &error)) != 0;) {
            json_auto_t *read = r > 0 ? json_loadb(line.bytes, line.length, 0, NULL) : NULL;

            assert_true(r < 0 || (json_is_object(read) && !memchr(line.bytes, '\n', line.length)));
            events_read += r > 0;
            json_decref(TAKE(parsed));
        }
    }
    assert_true(events_read > 10000);
}

int main(void) {
    return RUN_TESTS(T(interleaved_pieces_make_their_texts_again),
                     T(a_text_that_lost_a_piece_is_given_up_or_sent_again),
                     T(a_damaged_message_yields_only_whole_objects));
}
