"""Made-up output of sacct and scontrol."""

from datetime import datetime, timezone

from importing import send_text

MIB = 2**20
NOON = 1767268800  # 2026-01-01 12:00 UTC


def stamp(unix_time):
    return datetime.fromtimestamp(unix_time, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def job(id=1, start=NOON, seconds=60, **columns):
    return {
        "Cluster": "c",
        "JobID": id,
        "User": "ann",
        "State": "COMPLETED",
        "Submit": stamp(start),
        "Start": stamp(start),
        "End": stamp(start + seconds),
        "ElapsedRaw": seconds,
        "JobName": "align",
    } | columns


def step(id="1.batch", start=NOON, seconds=60, **columns):
    return job(id, start, seconds, User="", JobName="batch", NTasks=1) | columns


def without(row, *columns):
    return {key: value for key, value in row.items() if key not in columns}


def sacct(rows, delimiter="|", columns=None, end=""):
    columns = columns or list({key: None for row in rows for key in row})
    lines = [columns] + [[row.get(key, "") for key in columns] for row in rows]
    return "".join(delimiter.join(map(str, line)) + end + "\n" for line in lines)


def send_jobs(rows, *options, **settings):
    return send_text(sacct(rows), *options, **settings)


def only_run(*rows):
    (run,) = send_jobs(rows).records
    return run


def node(name, separator="\n   ", **given):
    pairs = {
        "NodeName": name,
        "CPUTot": 64,
        "AvailableFeatures": "epyc",
        "Gres": "(null)",
        "OS": "Linux 6.1.0 #1 SMP",
        "RealMemory": 250000,
        "Sockets": 2,
        "State": "IDLE",
        "Partitions": "main",
    } | given
    return separator.join(f"{k}={v}" for k, v in pairs.items() if v is not None) + "\n"
