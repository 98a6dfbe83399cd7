"""The build backend: setuptools, with the `ziglang` wheel for a compiler where there is none."""

import os
import shlex
import shutil
import sys
import sysconfig
from typing import Any

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403


def _lacks_compiler() -> bool:
    command = os.environ.get("CC") or sysconfig.get_config_var("CC")
    return bool(command) and shutil.which(shlex.split(command)[0]) is None


def _choose_compiler() -> None:
    if _lacks_compiler():
        zig = f"{shlex.quote(sys.executable)} -m ziglang cc -mcpu=baseline"
        library = "-shared -undefined dynamic_lookup" if sys.platform == "darwin" else "-shared"
        os.environ.update(CC=zig, LDSHARED=f"{zig} {library}")


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return ["ziglang>=0.13"] if _lacks_compiler() else []


get_requires_for_build_editable = get_requires_for_build_wheel


def build_wheel(*arguments: Any, **options: Any) -> str:
    _choose_compiler()
    return build_meta.build_wheel(*arguments, **options)


def build_editable(*arguments: Any, **options: Any) -> str:
    _choose_compiler()
    return build_meta.build_editable(*arguments, **options)
