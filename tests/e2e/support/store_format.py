"""The store's checksums, written from their definition in docs/design/store.md."""

import struct

MASK = 2**64 - 1
MULTIPLIER = 0x9E3779B97F4A7C15
START = -(2**63)


def words(value):
    if isinstance(value, int):
        return [value & MASK]
    if isinstance(value, float):
        return struct.unpack("<Q", struct.pack("<d", value + 0.0))
    text = value.encode()
    padded = text + bytes(8 - len(text) % 8)
    return [len(text), *struct.unpack(f"<{len(padded) // 8}Q", padded)]


def checksum(*values):
    total = 0
    for value in values:
        for word in words(value):
            total = (total ^ word) * MULTIPLIER & MASK
            total = (total ^ total >> 32) * MULTIPLIER & MASK
            total = (total ^ total >> 29) + 1 & MASK
    return total


def signed(number):
    return (number - START & MASK) + START


def seal(database):
    """Gives a store that was edited with SQL the checksums of one more commit."""
    last, total, meta_sum = START, 0, 0
    rows = database.execute(
        "SELECT position, seq, at, trusted, origin, user, kind, body FROM events ORDER BY position"
    ).fetchall()
    for position, *columns in rows:
        step = 0 if last == START else position - last
        own = checksum(position, step, *columns)
        database.execute(
            "UPDATE events SET step = ?, sum = ? WHERE position = ?", (step, signed(own), position)
        )
        last, total = position, total + own
    for row in database.execute("SELECT key, value FROM meta"):
        meta_sum ^= checksum(*row)

    log_id, commits = database.execute("SELECT log_id, commits FROM head").fetchone()
    head = log_id, commits + 1, len(rows), last, total
    database.execute(
        "UPDATE head SET (log_id, commits, events, last, total, sum, meta_sum) = (?,?,?,?,?,?,?)",
        [signed(number) for number in (*head, checksum(*head), meta_sum)],
    )
    database.commit()
