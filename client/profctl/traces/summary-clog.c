#include "client/profctl/traces/file.h"
#include "client/profctl/traces/pairing.h"
#include "common/base/alloc.h"

static json_t *describe(const struct clog *decoder, const struct pairing *pairing) {
    bool is_clog2 = decoder->header.format == TRACE_CLOG2;
    json_t *summary =
        must(json_pack("{ss so* ss so? sb sb}", "format", is_clog2 ? "clog2" : "clog1", "version",
                       is_clog2 ? name_to_json(decoder->version) : NULL, "byte_order",
                       decoder->big_endian ? "big" : "little", "block_size",
                       decoder->block_bytes ? json_integer(decoder->block_bytes) : NULL, "local",
                       decoder->header.local, "end_of_log", decoder->stage >= CLOG_IN_LAST_JUNK));

    for (size_t type = 0; type < CLOG_RECORD_TYPES; type++)
        if (decoder->records[type] > 0)
            member_add(member_object(summary, "records"), clog_record_name(decoder, type),
                       (double)decoder->records[type]);

    pairing_describe(pairing, summary);
    return summary;
}

int summarise_clog(FILE *file, int32_t rank, json_t **ret, struct error *error) {
    CLEANUP(pairing_done) struct pairing pairing = {0};
    CLEANUP(clog_done) struct clog decoder;

    clog_init(&decoder, pairing_sink(&pairing), rank);
    int r = trace_file_decode(file, &decoder, error);

    /* A late definition has changed what earlier events meant. */
    if (pairing.states.revision > 0) {
        pairing_rewind(&pairing);
        clog_done(&decoder);
        clog_init(&decoder, pairing_sink(&pairing), rank);
        r = trace_file_decode(file, &decoder, error);
    }

    if (decoder.stage != CLOG_AT_START)
        *ret = describe(&decoder, &pairing);
    return r;
}
