"""Answers the two questions that sync asks of sacct, from the rows in jobs.json in $STAND_IN."""

import calendar
import json
import os
import sys
import time

home, words = os.environ["STAND_IN"], sys.argv[1:]
options = dict(word.split("=", 1) for word in words if "=" in word)
with open(home + "/jobs.json") as file:
    rows = json.load(file)


def moment(option):
    assert os.environ["TZ"] == "UTC0" and os.environ["SLURM_TIME_FORMAT"] == "%s"
    return calendar.timegm(time.strptime(options[option], "%Y-%m-%dT%H:%M:%S"))


assert "--local" in words
columns = options["--format"].split(",")
if "--jobs" in words:
    wanted, delimiter = words[words.index("--jobs") + 1].split(","), options["--delimiter"]
    print(*columns, "", sep=delimiter)
    for row in rows:
        if str(row["JobIDRaw"]).partition(".")[0] in wanted:
            print(*(row.get(column, "") for column in columns), "", sep=delimiter)
    sys.exit(os.path.exists(home + "/broken"))

for row in rows:
    is_job = "." not in str(row["JobIDRaw"])
    if is_job and row["Submit"] <= moment("--endtime") and row["End"] >= moment("--starttime"):
        print(*(row.get(column, "") for column in columns), sep="|")
