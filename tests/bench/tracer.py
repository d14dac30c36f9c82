"""Runs tracer.c with the tracer preloaded, and a private daemon as its reader."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e" / "support"))
from harness import BUILD, Daemon, wait_until  # noqa: E402
from mpis import mpiexec  # noqa: E402

tracer, program = (os.path.abspath(path) for path in sys.argv[1:])
print("CPU time for each call, in ns")
print(f"{'':18} ranks    untraced   in caller   in writer    ratio", flush=True)

with tempfile.TemporaryDirectory(prefix="profd-") as directory:
    daemon = Daemon(Path(directory), BUILD).start()
    environment = {
        **os.environ,
        "LD_PRELOAD": tracer,
        "PROFD_TRACE_SOCKET": daemon.socket,
        "PROFD_TRACE_PARAMS": '{"task":"bench"}',
        "PROFD_TRACE_REGIONS": "1",
    }
    try:
        for ranks in 1, 2:
            subprocess.run([*mpiexec(ranks), program], env=environment, check=True)
            # A tracer that had given up would look cheap.
            wait_until(lambda: daemon.call("status")["runs"] == ranks)
    finally:
        daemon.stop()
