"""Which systems the build backend fetches a compiler for."""

import runpy
import subprocess
from types import SimpleNamespace

import pytest

from tests.shared import ROOT

pytest.importorskip("setuptools")


@pytest.mark.parametrize(
    ("system", "compiler", "working", "fetches"),
    [
        ("win32", "C:/mingw/cc.exe", {"cc"}, True),
        ("linux", "/usr/bin/cc", {"cc"}, False),
        ("linux", None, set(), True),
        ("linux", "/usr/bin/cc", set(), True),
        ("darwin", "/usr/bin/cc", {"cc", "xcode-select"}, False),
        ("darwin", "/opt/homebrew/bin/cc", {"cc"}, False),
        ("darwin", "/usr/bin/cc", {"cc"}, True),  # Apple's stub
    ],
)
def test_zig_is_fetched_where_no_compiler_works(monkeypatch, system, compiler, working, fetches):
    def run(command, **_):
        return subprocess.CompletedProcess(command, int(command[0] not in working))

    requires = runpy.run_path(str(ROOT / "native/backend.py"))["get_requires_for_build_wheel"]
    requires.__globals__.update(
        sys=SimpleNamespace(platform=system),
        shutil=SimpleNamespace(which=lambda _: compiler),
        subprocess=SimpleNamespace(run=run),
    )
    monkeypatch.setenv("CC", "cc")
    assert bool(requires()) == fetches
