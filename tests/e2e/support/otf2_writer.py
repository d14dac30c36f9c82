"""Writes OTF2 archives through libotf2's own writer."""

import ctypes
import ctypes.util
import os
from collections import Counter
from ctypes import POINTER, byref, c_double, c_int64, c_uint8, c_uint32, c_uint64, c_void_p

import pytest
from harness import CLIENT_BUILD

IS_BUILT = b"OTF2_Reader_Open" in (CLIENT_BUILD / "client" / "profctl").read_bytes()
LIBRARY = ctypes.util.find_library("open-trace-format2") or ctypes.util.find_library("otf2")
needs_otf2 = pytest.mark.skipif(not (IS_BUILT and LIBRARY), reason="built without libotf2")

USER, COMPILER, MPI, MEASUREMENT = 1, 2, 4, 6
THREAD, STREAM, RECORDER = 1, 2, 3
TOTAL, POINT, PAST, NEXT = 0x00, 0x11, 0x21, 0x31
CHUNK_BYTES = 256 * 1024
TICKS_PER_S = 10**9
ORIGIN_TICKS = 2**60
NONE = c_uint32(2**32 - 1)
WORLD = 0

FLUSH = ctypes.CFUNCTYPE(c_uint8)(lambda: 1)


def ticks(time_s):
    return c_uint64(ORIGIN_TICKS + round(time_s * TICKS_PER_S))


def array(kind, items):
    return (kind * len(items))(*items)


class Location:
    def __init__(self, archive, reference, rank, kind):
        self.archive, self.reference, self.rank, self.kind = archive, reference, rank, kind
        self.writer = archive.get("Archive_GetEvtWriter", archive.handle, c_uint64(reference))

    def put(self, kind, time_s, *arguments):
        self.archive.call("EvtWriter_" + kind, self.writer, None, ticks(time_s), *arguments)
        self.archive.counts[self.reference] += 1
        self.archive.length_s = max(self.archive.length_s, time_s)

    def enter(self, time_s, name, paradigm=None):
        self.put("Enter", time_s, self.archive.region(name, paradigm, self.rank))

    def leave(self, time_s, name):
        self.put("Leave", time_s, self.archive.region(name, None, self.rank))

    def visit(self, start_s, end_s, name, paradigm=None):
        self.enter(start_s, name, paradigm)
        self.leave(end_s, name)

    def send(self, time_s, peer, size, tag=0, communicator=WORLD):
        self.put("MpiSend", time_s, peer, communicator, tag, c_uint64(size))

    def receive(self, time_s, peer, size, tag=0, communicator=WORLD):
        self.put("MpiIrecv", time_s, peer, communicator, tag, c_uint64(size), c_uint64(1))

    def begin_program(self, time_s, name):
        self.put("ProgramBegin", time_s, self.archive.string(name), 0, None)

    def sample(self, time_s, metric, value):
        self.put("Metric", time_s, metric, 1, byref(c_uint8(10)), byref(c_double(value)))


class Archive:
    """A context manager. `nodes` gives the node of each rank, and `ranks` then their threads."""

    def __init__(self, directory, nodes=(0,), name="traces"):
        self.library = ctypes.CDLL(LIBRARY)
        self.anchor = directory / f"{name}.otf2"
        self.files = directory / name
        self.nodes = nodes
        self.strings, self.regions, self.counts = {}, {}, Counter()
        self.locations, self.communicators, self.metrics = [], [], []
        self.length_s = 0

        chunk = c_uint64(CHUNK_BYTES)
        path = os.fsencode(directory)
        self.handle = self.get("Archive_Open", path, name.encode(), 0, chunk, chunk, 1, 1)
        self.flush = array(c_void_p, [ctypes.cast(FLUSH, c_void_p), None])
        self.call("Archive_SetFlushCallbacks", self.handle, self.flush, None)
        self.call("Archive_SetSerialCollectiveCallbacks", self.handle)
        self.call("Archive_OpenEvtFiles", self.handle)

        # Nothing but the MPI group may tell which process is which rank.
        self.ranks = [self.add_location(rank) for rank in reversed(range(len(nodes)))][::-1]
        self.communicator(range(len(nodes)))

    def call(self, name, *arguments):
        assert getattr(self.library, "OTF2_" + name)(*arguments) == 0, name

    def get(self, name, *arguments):
        function = getattr(self.library, "OTF2_" + name)
        function.restype = POINTER(c_uint8)
        result = function(*arguments)
        assert result, name
        return result

    def add_location(self, rank, kind=THREAD):
        self.locations.append(Location(self, len(self.locations) << 32, rank, kind))
        return self.locations[-1]

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def region(self, name, paradigm, rank):
        """Each process defines its own, as EZTrace's do."""
        paradigm = paradigm or (MPI if str(name).startswith("MPI_") else COMPILER)
        return self.regions.setdefault((name, rank), (len(self.regions), paradigm))[0]

    def communicator(self, *groups):
        """Two groups make an intercommunicator."""
        self.communicators.append([list(group) for group in groups])
        return len(self.communicators) - 1

    def meter(self, name, unit, mode, samples, node=0, exponent=0):
        recorder = self.add_location(self.nodes.index(node), RECORDER)
        self.metrics.append((name, unit, mode, exponent, node, recorder))
        for time_s, value in samples:
            recorder.sample(time_s, 2 * len(self.metrics) - 1, value)

    def define_system(self, define):
        text = self.string
        define("SystemTreeNode", 0, text("cluster"), text("machine"), NONE)
        for node in sorted(set(self.nodes)):
            define("SystemTreeNode", node + 1, text(f"node{node}"), text("node"), 0)
        last = len(self.nodes) - 1
        for rank in range(last, -1, -1):
            define("LocationGroup", last - rank, text("process"), 1, self.nodes[rank] + 1, NONE)
        for place in self.locations:
            name = text("stream" if place.kind == STREAM else "thread")
            count = c_uint64(self.counts[place.reference])
            process = last - place.rank
            define("Location", c_uint64(place.reference), name, place.kind, count, process)

    def define_communicators(self, define):
        groups = []

        def group(kind, members):
            define("Group", len(groups), 0, kind, MPI, 0, len(members), array(c_uint64, members))
            groups.append(members)
            return len(groups) - 1

        group(4, [place.reference for place in self.ranks])
        for number, sides in enumerate(self.communicators):
            references = [group(5, side) for side in sides]
            define("Comm" if len(sides) == 1 else "InterComm", number, 0, *references, NONE, 0)

    def define_metrics(self, define):
        for n, (name, unit, mode, exponent, node, recorder) in enumerate(self.metrics):
            name, unit = self.string(name), self.string(unit)
            define("MetricMember", n, name, name, 0, mode, 10, 1, c_int64(exponent), unit)
            define("MetricClass", 2 * n, 1, byref(c_uint32(n)), 2, 1)
            where = c_uint64(recorder.reference), 2, c_uint64(node + 1)
            define("MetricInstance", 2 * n + 1, 2 * n, *where)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for place in self.locations:
            self.call("Archive_CloseEvtWriter", self.handle, place.writer)
        self.call("Archive_CloseEvtFiles", self.handle)
        self.call("Archive_OpenDefFiles", self.handle)
        for place in self.locations:
            mappings = self.get("Archive_GetDefWriter", self.handle, c_uint64(place.reference))
            self.call("Archive_CloseDefWriter", self.handle, mappings)
        self.call("Archive_CloseDefFiles", self.handle)

        later = []

        def define(kind, *arguments):
            later.append((kind, arguments))

        length = c_uint64(round(self.length_s * TICKS_PER_S))
        define("ClockProperties", c_uint64(TICKS_PER_S), ticks(0), length, c_uint64(2**64 - 1))
        self.define_system(define)
        self.define_communicators(define)
        self.define_metrics(define)
        for (name, _), (reference, paradigm) in self.regions.items():
            name = self.string(name)
            define("Region", reference, name, name, name, 1, paradigm, 0, NONE, 0, 0)

        writer = self.get("Archive_GetGlobalDefWriter", self.handle)
        for text, reference in self.strings.items():
            self.call("GlobalDefWriter_WriteString", writer, reference, os.fsencode(text))
        for kind, arguments in later:
            self.call("GlobalDefWriter_Write" + kind, writer, *arguments)
        self.call("Archive_Close", self.handle)
