"""Ask profd what a task will cost, and tell it what runs have cost. See profd-python(3).

    with profd.Client() as client:
        print(client.query("align", size=2e9)["limit_bytes"])
"""

__version__ = "0.1.0"

# Measured programs import this package, so each part is loaded only when it is first used.
_PARTS = {
    "_client": ["Client"],
    "_errors": [
        "ConnectionLost",
        "Error",
        "InvalidParams",
        "NoReply",
        "NotAllowed",
        "NotFound",
        "NotStored",
        "OverLimit",
        "Refused",
        "Timeout",
        "Unavailable",
        "UnknownMethod",
    ],
    "_phase": ["phase"],
    "_records": ["Job", "Node", "Prediction", "Question", "Ranking", "Receipt", "Run"],
}
__all__ = [name for names in _PARTS.values() for name in names]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import snakemake as snakemake  # noqa: F401
    from ._client import *  # noqa: F401, F403
    from ._errors import *  # noqa: F401, F403
    from ._phase import phase as phase  # noqa: F401
    from ._records import *  # noqa: F401, F403
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "snakemake":
            return import_module(".snakemake", __name__)
        for part, names in _PARTS.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f".{part}", __name__), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> "list[str]":
        return sorted({*globals(), *__all__})
