"""What holds for the readers on random histories. PROFD_TEST_SEED draws others."""

import csv
import io
import re
from datetime import datetime, timedelta, timezone

import pytest
from importing import send, send_text, swf_line, table, without_ids, write

TASKS = ["align", "sort, fast", 'say "hi"', "a;b|c", "café", "排序"]
DURATION_STYLES = [
    lambda s: f"{s}",
    lambda s: f"{s * 1000} ms",
    lambda s: f"{s // 3600}h {s // 60 % 60}m {s % 60}s",
    lambda s: f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}",
    lambda s: f"{s // 86400}-{s // 3600 % 24:02}:{s // 60 % 60:02}:{s % 60:02}",
    lambda s: f"PT{s // 60}M{s % 60}S",
    lambda s: str(timedelta(seconds=s)),
]
DATE_FORMATS = [
    "%FT%TZ",
    "%F %T",
    "%d.%m.%Y %T",
    "%d/%m/%Y %T",
    "%m/%d/%Y %r",
    "%c",
    "%Y%m%dT%H%M%S",
]


def random_runs(rng):
    # The first shows the decimal mark, and whether the day or the month comes first.
    return [dict(task="first", duration_s=1, size=0.5, ended_at=1000000000 + 86400 * 10)] + [
        dict(
            task=rng.choice(TASKS),
            duration_s=rng.randrange(1, 10**6),
            size=rng.randrange(1, 10 ** rng.randrange(1, 10)) / rng.choice([1, 8]),
            ended_at=time,
        )
        for time in sorted(rng.sample(range(11 * 10**8, 2 * 10**9), 30))
    ]


def save_somehow(runs, rng):
    spell_duration, date_format = rng.choice(DURATION_STYLES), rng.choice(DATE_FORMATS)
    marks = str.maketrans(*rng.choice([(",.", ",."), (",.", ".,"), (",.", " ,")]))
    grouping = rng.choice(["", ","])
    order = rng.sample(range(5), 5)
    headings = ["app name", "took", "input", "end", "remark"]
    rows = [
        [
            run["task"],
            spell_duration(run["duration_s"]),
            f"{run['size']:{grouping}}".removesuffix(".0").translate(marks),
            datetime.fromtimestamp(run["ended_at"], timezone.utc).strftime(date_format),
            rng.choice(["", "two\nlines", "1,5"]),
        ]
        for run in rng.sample(runs, len(runs))
    ]
    for _ in range(rng.randrange(3)):
        rows.insert(rng.randrange(len(rows)), [""] * 5)
    rows.insert(0, [rng.choice([str.upper, str.title, " {} ".format])(h) for h in headings])

    text = io.StringIO(rng.choice(["", "\ufeff"]) + rng.choice(["", "Jobs; all, so far\n\n"]))
    text.seek(0, io.SEEK_END)
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    ).writerows([row[i] for i in order] for row in rows)
    return text.getvalue()


def test_however_a_table_is_saved_it_gives_its_runs(rng):
    for _ in range(60):
        runs = random_runs(rng)
        text = save_somehow(runs, rng)
        sent = send_text(text, "--map=task=app_name,duration=took,size=input,ended_at=end")
        assert without_ids(sent.records) == runs, text


def swf_lines(numbers):
    return ["; UnixStartTime: 1000000000\n"] + [swf_line(number=n, run=n) for n in numbers]


def nextflow_lines(numbers):
    rows = [
        dict(hash=f"ab/{n}", name=f"t ({n})", status="COMPLETED", realtime=f"{n}s", rss="1.5 MB")
        for n in numbers
    ]
    return table(rows, "\t").splitlines(keepends=True)


def table_lines(numbers):
    rows = [dict(task="t", duration=f"{n}s", ended_at="2024-01-31 10:00") for n in numbers]
    return table(rows).splitlines(keepends=True)


@pytest.mark.parametrize("lines_for", [swf_lines, nextflow_lines, table_lines])
def test_damage_to_one_line_costs_no_other(directory, rng, lines_for):
    paths, intact = [], set()
    for file in range(200):
        numbers = list(range(1000 + 5 * file, 1005 + 5 * file))
        lines = [bytearray(line.encode()) for line in lines_for(numbers)]
        victim = rng.randrange(5)
        line = lines[1 + victim]
        for _ in range(rng.randrange(1, 4)):
            place = rng.randrange(len(line) - 1)
            damage = bytes([rng.choice(b'",;\t\0\xff\x1b(:-+e.% 9P')])
            rest = rng.choice([place, place + 1, place + 1, len(line) - 1])
            line[place:rest] = damage
        intact.update(n for n in numbers if n != numbers[victim])
        paths.append(write(directory, b"".join(lines), str(file)))

    sent = send(*paths, status=1)
    assert intact <= {run["duration_s"] for run in sent.records}
    assert sent.counts["imported"] + sent.counts["rejected"] <= 5 * len(paths)
    for complaint in sent.stderr.splitlines():
        assert re.match(r"profctl: \S+: .*line [2-6]: ", complaint) and complaint.isprintable()
