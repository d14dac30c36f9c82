"""Writes CLOG-02.44 traces for cases that no recorded one has."""

import struct

END_LOG, END_BLOCK, STATE_DEFINITION, EVENT, MESSAGE, COMMUNICATOR, TIME_SHIFT = (
    0,
    1,
    2,
    5,
    7,
    9,
    11,
)
MPI_SEND = 160
PREAMBLE_BYTES = 1024


def record(time, kind, body=b"", rank=0, thread=0):
    return struct.pack(">diiii", time, 0, rank, thread, kind) + body


def define(time, start, end, name):
    body = struct.pack(">iii4x24s32s40s", 0, start, end, b"red", name, b"")
    return record(time, STATE_DEFINITION, body)


def event(time, id, **where):
    return record(time, EVENT, struct.pack(">i4x", id), **where)


def send(time, size, **where):
    return record(time, MESSAGE, struct.pack(">iiiii4x", -101, 0, 1, 0, size), **where)


def pack(records, block_bytes, **keys):
    keys = {"is_big_endian": "TRUE ", "block_size": block_bytes, **keys}
    preamble = "CLOG-02.44\0" + "".join(f"{key}=\0{value}\0" for key, value in keys.items())
    blocks, block = [preamble.encode().ljust(PREAMBLE_BYTES, b"\0")], b""
    for piece in [*records, record(1e8, END_LOG)]:
        if len(block) + len(piece) + 24 > block_bytes:
            blocks.append((block + record(0, END_BLOCK)).ljust(block_bytes, b"\xa5"))
            block = b""
        block += piece
    return b"".join(blocks) + block.ljust(block_bytes, b"\xa5")


def merged(records):
    return pack(records, 4096)


def local(job, rank, ranks, records, block_bytes=1024):
    """As a big-endian host writes it; the recorded ones are little-endian."""
    world = struct.pack(">iiiiid20s", 0, 0, rank, rank, job, 1.5, b"host")
    head = [record(0, TIME_SHIFT, bytes(8), rank), record(0, COMMUNICATOR, world, rank)]
    return pack([*head, *records], block_bytes, is_finalzed="FALSE", max_comm_world_size=ranks)
