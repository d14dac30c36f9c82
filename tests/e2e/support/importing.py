"""Small histories, and what profctl import makes of them, seen by a stand-in for the daemon."""

import json
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import DATA, PATIENCE_S, profctl

CASES = DATA / "cases"
SWF_FIELDS = """number submit wait run processors cpu memory requested_processors requested_time
    requested_memory status user group executable queue partition preceding think""".split()


def counts(imported=0, duplicates=0, skipped=0, rejected=0):
    return dict(imported=imported, duplicates=duplicates, skipped=skipped, rejected=rejected)


def write(directory, content, name="history"):
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def accept_all(listener):
    records = []
    with listener.accept()[0] as connection, connection.makefile("rb") as lines:
        for message in map(json.loads, lines):
            records.append(message["params"])
            reply = {"jsonrpc": "2.0", "id": message["id"], "result": {}}
            connection.sendall(json.dumps(reply).encode() + b"\n")
    return records


def send(*arguments, **options):
    """The finished process, with the `records` in the order of sending, and its `counts`."""
    with tempfile.TemporaryDirectory(prefix="profd-") as directory:
        path = Path(directory) / "sock"
        with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
            listener.bind(str(path))
            listener.listen()
            listener.settimeout(PATIENCE_S)
            records = pool.submit(accept_all, listener)
            done = profctl("--socket", path, "--json", "import", *arguments, **options)
            done.records, done.counts = records.result(), json.loads(done.stdout)
            return done


def without_ids(records):
    return [{key: value for key, value in record.items() if key != "id"} for record in records]


def send_text(content, *options, **settings):
    return send("-", *options, input=content.encode(), **settings)


def table(rows, separator=","):
    """Dicts as lines under a header. What a row lacks is a dash."""
    headings = list({key: None for row in rows for key in row})
    lines = [headings] + [[row.get(key, "-") for key in headings] for row in rows]
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


def swf_line(**given):
    """A job of a workload log. What is not given is -1."""
    job = dict(number=1, submit=0, run=60, status=1, user=7, executable=3) | given
    assert job.keys() <= set(SWF_FIELDS)
    return " ".join(str(job.get(field, -1)) for field in SWF_FIELDS) + "\n"
