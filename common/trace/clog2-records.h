/* The numbers in CLOG-2 records that the decoder and the tracer share. */
#pragma once

enum record_type {
    TYPE_END_LOG,
    TYPE_END_BLOCK,
    TYPE_STATE_DEFINITION,
    TYPE_EVENT_DEFINITION,
    TYPE_CONSTANT,
    TYPE_EVENT,
    TYPE_EVENT_WITH_PAYLOAD,
    TYPE_MESSAGE,
    TYPE_COLLECTIVE,
    TYPE_COMMUNICATOR,
    TYPE_SOURCE_LOCATION,
    TYPE_TIME_SHIFT,
};

#define MESSAGE_SEND (-101)
#define MESSAGE_RECEIVE (-102)
#define COMMUNICATOR_WORLD 0
#define COMMUNICATOR_FREED 10

/* A definition holds 31 bytes of a name. Before one with a longer name, the tracer puts the whole
 * name in pieces, as constants of this kind. Other readers see only the short name. */
#define CONSTANT_NAME_PIECE 0x70726f66
