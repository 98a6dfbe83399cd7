"""Network files: choosing the format, and getting between the disk and text.

A format is a module with `read(text, source) -> Model` and `write(model)`, which yields lines, or a
folder that has them in `reader` and `writer`. `source` is the file's name, for messages. Each is
imported when first needed, as are gzip and whatever only writing needs.
"""

import os
import zlib
from collections.abc import Iterable, Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from bayesnet.base import limits
from bayesnet.base.text import byte_size, listing, printable, quoted, suggestion
from bayesnet.errors import BayesNetError, ModelError, Place, Remedy, TooLargeError, unwarned
from bayesnet.formats.regular_bif import read_regular
from bayesnet.model.model import Model

if TYPE_CHECKING:
    from pathlib import Path

_Plates = Mapping[str, Any] | None
_FORMATS = {
    "yaml": "yaml",
    "yml": "yaml",
    "bif": "bif",
    "xmlbif": "xmlbif",
    "xml": "xmlbif",
    "bifxml": "xmlbif",
    "net": "hugin",
    "xdsl": "xdsl",
    "uai": "uai",
    "dne": "netica",
    "dnet": "netica",
    "opsa": "opsa",
    "dagitty": "dagitty",
}
_XML = ("xmlbif", "xdsl", "opsa")  # these get bytes, because XML declares its own encoding
_FOLDERS = ("yaml", "netica", "xdsl", "opsa")
_CHUNK = 2**16
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
NAME_THE_ENCODING = Remedy(
    'Name the file\'s encoding, as in load(path, encoding="cp1252"), or save it as UTF-8',
    "Name the file's encoding, as in --encoding cp1252 (--net-encoding where the command also "
    "reads a table), or save it as UTF-8",
)


def load(
    path: str | os.PathLike[str], plates: _Plates = None, encoding: str | None = None
) -> Model:
    """The network in a file, whose suffix names its format."""
    source = os.fspath(path)
    format, packed = format_of(source)
    data = _read_bytes(source, packed=packed)
    if format in _XML and encoding is None:
        return _read(data, format, source, plates)
    return _read(_decoded(data, encoding or "UTF-8", source), format, source, plates)


def loads(text: str, format: str = "yaml", plates: _Plates = None) -> Model:
    """The network in a text. `format` is a suffix, such as "bif"."""
    suffix = str(format).lower().removeprefix(".")
    if suffix not in _FORMATS:
        cause = f"unknown format {quoted(format)}.{suggestion(suffix, _FORMATS)}"
        raise ModelError(f"{cause} The formats: {listing(_FORMATS)}")
    if not isinstance(text, str):
        raise ModelError(f"loads takes text, not {type(text).__name__}. To read a file, use load")
    _check_size(len(text), "<text>")
    return _read(text, _FORMATS[suffix], "<text>", plates)


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the format that the suffix names, whole or not at all."""
    import gzip

    from bayesnet.base.files import replacing

    format, packed = format_of(os.fspath(path))
    data = _written(model, format)
    check_overwriting(os.fspath(path), model, data)
    with replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(data, compresslevel=6, mtime=0) if packed else data)


def check_overwriting(path: str, model: Model | None, new: bytes | bytearray = b"") -> None:
    """Refuse to replace a file that holds more than a network. Damage is not worth keeping."""
    from bayesnet.formats.draft import UnsupportedError
    from bayesnet.formats.losses import lost_comments, overwriting

    format, packed = format_of(path)
    if not os.path.isfile(path):
        return
    lost = ""
    try:
        old = _read_bytes(path, packed=packed)
        if old == new:
            return
        text = old.decode("utf-16" if old[:2] in _UTF_16_MARKS else "utf-8", "replace")
        own = model.source.text if model and model.source and format == "yaml" else ""
        lost = lost_comments(format, text, own)
        if "<opsa-mef" in text and format == "xmlbif":
            lost = "its Open-PSA fault tree"
        elif format != "yaml":
            with unwarned():
                lost = _read(text, format, path).left_out or lost
    except UnsupportedError:
        lost = "the nodes that bayesnet cannot read"
    except BayesNetError:
        pass
    if lost:
        raise overwriting(path, lost)


def example_names() -> list[str]:
    """The names of the networks that come with the package."""
    return sorted(path.stem for path in _examples().glob("*.yaml"))


def example_path(name: str) -> "Path":
    """The file of one of them."""
    names = example_names()
    if name not in names:
        cause = f"there is no example {quoted(name)}.{suggestion(name, names)}"
        raise ModelError(f"{cause} The examples: {listing(names, len(names))}")
    return _examples() / f"{name}.yaml"


def _examples() -> "Path":
    from pathlib import Path  # a tenth of the package's time to import

    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "networks"
    return in_wheel if in_wheel.is_dir() else package.parent / "networks"


def _module(format: str, half: str) -> ModuleType:
    return import_module(f".{format}.{half}" if format in _FOLDERS else f".{format}", __name__)


def format_of(path: str) -> tuple[str, bool]:
    """The format that a file's name gives, and whether the file is gzipped."""
    name = path.lower()
    suffix = os.path.splitext(name.removesuffix(".gz"))[1]
    if suffix == ".neta":
        cause = "this is Netica's binary format, which is not public. In Netica, save it as .dne"
        raise ModelError(cause, place=Place(printable(path)))
    if suffix[1:] not in _FORMATS:
        fault = f"unknown suffix {quoted(suffix)}" if suffix else "no suffix names the format"
        cure = f"Use one of {listing(f'.{each}' for each in _FORMATS)}, with or without .gz"
        raise ModelError(f"{fault}. {cure}", place=Place(printable(path)))
    return _FORMATS[suffix[1:]], name.endswith(".gz")


def _read(content: str | bytes, format: str, source: str, plates: _Plates = None) -> Model:
    if format != "yaml" and isinstance(content, str):  # YAML keeps the mark for its next save
        content = content.removeprefix("\ufeff")
    if format in ("yaml", "xdsl"):
        return _module(format, "reader").read(content, source, plates)
    if plates:
        cause = "only a YAML file has plates to resize, or a dynamic XDSL file"
        raise ModelError(cause, place=Place(source))
    if format == "bif" and isinstance(content, str) and (regular := read_regular(content)):
        return regular
    return _module(format, "reader").read(content, source)


def _written(model: Model, format: str) -> bytearray:
    from bayesnet.formats.export import check_written

    if format == "opsa":  # most networks are no fault trees
        raise ModelError("Open-PSA files are read, but not written. Save the network as .yaml")
    if format == "yaml":
        parts: Iterable[str] = [_module(format, "saving").text_of(model)]
    else:
        parts = (f"{line}\n" for line in _module(format, "writer").write(model))
    data = bytearray()
    for part in parts:
        try:
            data += part.encode("utf-8")
        except UnicodeEncodeError as error:
            text = quoted(part[max(error.start - 30, 0) : error.end + 30].strip())
            raise ModelError(f"{text} holds half a character, which UTF-8 cannot write") from None
        check_written(len(data))
    return data


def _read_bytes(path: str, *, packed: bool) -> bytes:
    """The file's content. It comes in chunks, so that a pipe or a gzip bomb stops at the limit."""
    opener = import_module("gzip").open if packed else open
    chunks, size = [], 0
    with opener(path, "rb") as file:
        _check_size(os.fstat(file.fileno()).st_size, path)
        try:
            while chunk := file.read(_CHUNK):
                chunks.append(chunk)
                _check_size(size := size + len(chunk), path)
        except (OSError, EOFError, zlib.error) as error:
            line = 1 + sum(chunk.count(b"\n") for chunk in chunks)
            cause = f"the file is cut off, damaged or not gzipped ({printable(error)})"
            raise ModelError(cause, place=Place(path, line)) from None
    return b"".join(chunks)


def _check_size(size: int, source: str) -> None:
    if size > limits.FILE_BYTES:
        raise TooLargeError(
            f"the file holds more than the limit of {byte_size(limits.FILE_BYTES)}. "
            "Write the network in YAML with plates or aggregates, or build it in Python",
            place=Place(source),
        )


def _decoded(data: bytes, encoding: str, source: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        cause = f"the byte {error.object[error.start]:#04x} is not {printable(encoding)}"
        raise ModelError(cause, place=Place(source, line), remedy=NAME_THE_ENCODING) from None
    except (LookupError, TypeError, ValueError):
        cause = f"the encoding {quoted(encoding)} is unknown. Try cp1252, utf-16 or gbk"
        raise ModelError(cause) from None
