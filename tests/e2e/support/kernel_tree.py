"""A directory laid out like the kernel's /sys and /proc."""

import os
import threading

RANGE_UJ = 262143328850
STEP_S = 10


def put(directory, **files):
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (directory / name).write_text(f"{content}\n")
    return directory


def add_hwmon(root, number, name, watts, below=".", **files):
    directory = root / f"sys/class/hwmon/hwmon{number}" / below
    return put(directory, name=name, power1_average=int(watts * 1e6), **files)


def add_cpufreq(root, cpu, **files):
    """A CPU of 3 GHz that is not capped, unless `files` say so."""
    usual = {"cpuinfo_max_freq": 3000000, "scaling_max_freq": 3000000}
    usual["scaling_setspeed"] = "<unsupported>"
    return put(root / f"sys/devices/system/cpu/cpu{cpu}/cpufreq", **usual | files)


def add_zone(root, zone, name):
    """Subzones lie in their parent, and every zone is linked from the class."""
    control, *numbers = zone.split(":")
    parents = [control, f"{control}:{numbers[0]}"][: len(numbers)]
    directory = root.joinpath("sys/devices/virtual/powercap", *parents, zone)
    put(directory, name=name, energy_uj=0, max_energy_range_uj=RANGE_UJ)
    (put(root / "sys/class/powercap") / zone).symlink_to(directory)
    return directory


class Kernel:
    """Moves on by STEP_S whenever /proc/stat, a FIFO, is opened, so no test depends on timing.

    `behave(step)` sets the sensors and returns each CPU's busy share during that step.
    """

    def __init__(self, root, behave):
        self.proc, self.behave = put(root / "proc"), behave
        self.steps, self.busy_ticks, self.ending = 0, {}, False
        self.thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._renew_fifo()
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.ending = True
        reader = os.open(self.proc / "stat", os.O_RDONLY | os.O_NONBLOCK)
        self.thread.join()
        os.close(reader)

    def _renew_fifo(self):
        os.mkfifo(self.proc / "next")
        os.rename(self.proc / "next", self.proc / "stat")

    def _advance(self):
        lines = ["cpu  0 0 0 0 0 0 0 0 0 0"]
        for cpu, share in enumerate(self.behave(self.steps)):
            busy = self.busy_ticks[cpu] = self.busy_ticks.get(cpu, 0) + round(share * STEP_S * 100)
            idle = (self.steps + 1) * STEP_S * 100 - busy
            lines.append(f"cpu{cpu} {busy} 0 0 {idle} 0 0 0 0 0 0")
        self.steps += 1
        put(self.proc, uptime=f"{self.steps * STEP_S}.00 0.00")
        return "\n".join([*lines, "ctxt 115315\n"])

    def _serve(self):
        while not self.ending:
            with open(self.proc / "stat", "w") as stat:
                if not self.ending:
                    text = self._advance()
                    self._renew_fifo()
                    stat.write(text)
