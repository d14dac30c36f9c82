"""Builds the package for pip (PEP 517). It needs no download, as clusters often have no network."""

from __future__ import annotations

import base64
import hashlib
import io
import tarfile
import zipfile
from pathlib import Path

from profd import __version__

NAME = f"profd-{__version__}"
METADATA = f"""\
Metadata-Version: 2.1
Name: profd
Version: {__version__}
Summary: Client of profd, which predicts what tasks will cost on cluster nodes
Requires-Python: >=3.8
""".encode()
WHEEL = b"Wheel-Version: 1.0\nGenerator: profd\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def _read(*patterns: str) -> dict[str, bytes]:
    paths = sorted(path for pattern in patterns for path in Path().glob(pattern))
    return {str(path): path.read_bytes() for path in paths}


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}\n"


def _write_wheel(directory: str, files: dict[str, bytes]) -> str:
    info, name = f"{NAME}.dist-info", f"{NAME}-py3-none-any.whl"
    files = {**files, f"{info}/METADATA": METADATA, f"{info}/WHEEL": WHEEL}
    record = "".join(_record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"

    with zipfile.ZipFile(Path(directory, name), "w") as wheel:
        for path, content in [*files.items(), (f"{info}/RECORD", record.encode())]:
            wheel.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _write_wheel(wheel_directory, _read("profd/**/*.py", "profd/py.typed"))


def build_editable(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _write_wheel(wheel_directory, {"profd.pth": bytes(Path.cwd()) + b"\n"})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    files = {**_read("**/*.py", "profd/py.typed", "pyproject.toml"), "PKG-INFO": METADATA}

    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"{NAME}/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return f"{NAME}.tar.gz"
