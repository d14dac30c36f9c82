"""The shared library, called as by a program that was built against its first release."""

import ctypes
import math
import re

from harness import DATA, PATIENCE_S, PLAIN_BUILD

LIBRARY = PLAIN_BUILD / "client/libprofd/libprofd.so.1"
RELEASES = DATA / "library"
SCALARS = {
    "bool": ctypes.c_bool,
    "const char *": ctypes.c_char_p,
    "double": ctypes.c_double,
    "size_t": ctypes.c_size_t,
}


def interface(header):
    """A header's structs, as lists of (name, type), and its functions' prototypes."""
    text = " ".join(re.sub(r"/\*.*?\*/|^#(\\\n|[^\n])*", "", header, flags=re.S | re.M).split())
    structs = {}
    for tag, body in re.findall(r"struct (\w+) \{(.*?)\};", text):
        structs[tag] = []
        for base, names in re.findall(r"((?:const )?(?:struct )?\w+) (.*?);", body):
            for stars, name in re.findall(r"([^,]*?)(\w+)(?:, |$)", names):
                structs[tag].append((name, f"{base} {stars}".strip()))
    prototypes = re.findall(r"(?<=; )[\w *]+\bprofd_\w+\(.*?\)", text)
    return structs, {re.search(r"(\w+)\(", line)[1]: line for line in prototypes}


def c_type(declared):
    if declared in SCALARS:
        return SCALARS[declared]
    if declared.endswith("*const *"):
        return ctypes.POINTER(c_type(declared.removesuffix("const *")))
    return ctypes.POINTER(STRUCTS[declared.split()[2]])


STRUCTS = {}
for tag, members in interface((RELEASES / "0.1.txt").read_text())[0].items():
    fields = [(name, c_type(declared)) for name, declared in members]
    STRUCTS[tag] = type(tag, (ctypes.Structure,), {"_fields_": fields})


def to_struct(tag, values):
    struct = STRUCTS[tag](ctypes.sizeof(STRUCTS[tag]))
    for name, kind in struct._fields_:
        if kind is ctypes.c_double:
            setattr(struct, name, math.nan)
    for name, value in values.items():
        assert hasattr(struct, name)
        if name == "phases":
            struct.n_phases = len(value)
            phases = [to_struct("profd_phase", phase).contents for phase in value]
            value = (STRUCTS["profd_phase"] * len(phases))(*phases)
        setattr(struct, name, value.encode() if isinstance(value, str) else value)
    return ctypes.pointer(struct)


def to_python(value):
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float) and math.isnan(value):
        return None
    if not hasattr(value, "contents"):
        return value
    members = {name: getattr(value.contents, name) for name, _ in value.contents._fields_}
    for name in [name[2:] for name in members if name.startswith("n_")]:
        members[name] = [to_python(item) for item in members[name][: members.pop(f"n_{name}")]]
    return {name: to_python(member) for name, member in members.items()}


class Client:
    """Failures are raised as OSError."""

    def __init__(self, path, timeout_s=PATIENCE_S):
        self.library = ctypes.CDLL(str(LIBRARY))
        self.library.profd_new.restype = ctypes.c_void_p
        self.library.profd_error.restype = ctypes.c_char_p
        handle = self.library.profd_new(bytes(path), ctypes.c_double(timeout_s))
        self.handle = ctypes.c_void_p(handle)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.library.profd_free(self.handle)

    def error(self):
        return self.library.profd_error(self.handle).decode()

    def _check(self, code):
        if code != 0:
            raise OSError(-code, self.error())

    def _call(self, function, tag, *arguments):
        result = ctypes.POINTER(STRUCTS[tag])() if tag else ctypes.c_char_p()
        self._check(function(self.handle, *arguments, ctypes.byref(result)))
        copy = to_python(result if tag else result.value)
        self.library.profd_result_free(result)
        return copy

    def set_timeout(self, timeout_s):
        self._check(self.library.profd_set_timeout(self.handle, ctypes.c_double(timeout_s)))

    def query(self, **question):
        question = to_struct("profd_question", question)
        return self._call(self.library.profd_query, "profd_prediction", question)

    def rank(self, options=None, **question):
        question = to_struct("profd_question", question)
        options = options and to_struct("profd_rank_options", options)
        return self._call(self.library.profd_rank, "profd_ranking", question, options)

    def observe(self, **run):
        return self._call(self.library.profd_observe, "profd_receipt", to_struct("profd_run", run))

    def call(self, method, params=None):
        params = params and params.encode()
        return self._call(self.library.profd_call, None, method.encode(), params)
