"""XML, read with line numbers through Expat. Entities and outside references are refused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from bayesnet.base.limits import NESTING
from bayesnet.base.text import printable, quoted
from bayesnet.errors import BayesNetError, ModelError, Place
from bayesnet.formats import NAME_THE_ENCODING
from bayesnet.formats.draft import too_deep
from bayesnet.formats.numbers import Numbers

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_ATTRIBUTE = _TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


@dataclass(slots=True)
class Element:
    """Once read, its tag and its attributes' names are in lower case, without a namespace."""

    tag: str
    attributes: dict[str, str]
    source: str = ""
    line: int = 1
    children: list["Element"] = field(default_factory=list)
    text: str = ""

    @property
    def place(self) -> Place:
        return Place(self.source, self.line)

    def error(self, cause: str) -> ModelError:
        """An error at its line, which starts with its id if it has one."""
        name = self.attributes.get("id")
        return ModelError(f"{printable(name)}: {cause}" if name else cause, place=self.place)

    def attribute(self, name: str) -> str:
        """An attribute that it must have."""
        if value := self.attributes.get(name, "").strip():
            return value
        raise self.error(f"<{printable(self.tag)}> has no {name}")

    def all(self, tag: str) -> list["Element"]:
        tag = tag.lower()
        return [child for child in self.children if child.tag == tag]

    def optional(self, tag: str) -> "Element | None":
        found = self.all(tag)
        if len(found) > 1:
            raise found[1].error(f"<{tag}> is given twice")
        return found[0] if found else None

    def one(self, tag: str, owner: str = "") -> "Element":
        """The child with this tag, or an error that names this element by `owner` or its id."""
        child = self.optional(tag)
        if child is None:
            owner = owner or self.attribute("id")
            raise ModelError(f"{printable(owner)} has no <{tag}>", place=self.place)
        return child

    def text_of(self, tag: str) -> str:
        """The text of a child, or nothing."""
        child = self.optional(tag)
        return "" if child is None else child.text

    def numbers(self) -> Numbers:
        return Numbers(self.text, self.place)

    def add(self, tag: str, text: str = "", **attributes: str) -> "Element":
        """A new child, to be written."""
        self.children.append(Element(tag, attributes, text=text))
        return self.children[-1]

    def lines(self, indent: str = "") -> Iterator[str]:
        opening = f"{indent}<{self.tag}"
        for name, value in self.attributes.items():
            opening += f' {name}="{legal(value).translate(_ATTRIBUTE)}"'
        if self.children:
            yield f"{opening}>"
            for child in self.children:
                yield from child.lines(f"{indent}  ")
            yield f"{indent}</{self.tag}>"
        elif self.text:
            yield f"{opening}>{legal(self.text).translate(_TEXT)}</{self.tag}>"
        else:
            yield f"{opening} />"


def parse(content: str | bytes, source: str, *roots: str) -> Element:
    """The document's outermost element, which must be one of `roots`."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.specified_attributes = True  # a long default in the DOCTYPE would be copied everywhere
    path = [Element("", {})]
    texts: list[str] = []  # the fragments of all the open elements
    starts: list[int] = []  # where those of each begin

    def here() -> Place:
        return Place(source, parser.CurrentLineNumber)

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(path) > NESTING:
            raise too_deep(here())
        if attributes and not all(map(str.islower, attributes)):
            attributes = {name.lower(): value for name, value in attributes.items()}
        tag = tag.rpartition(":")[2].lower()
        path.append(Element(tag, attributes, source, parser.CurrentLineNumber, []))
        path[-2].children.append(path[-1])
        starts.append(len(texts))

    def end(_: str) -> None:
        first = starts.pop()
        path.pop().text = "".join(texts[first:])
        del texts[first:]

    def refuse_entity(name: str, *_: object) -> NoReturn:
        cause = f"the entity {quoted(name)} is not allowed: write its text in its place"
        raise ModelError(cause, place=here())

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = texts.append
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except BayesNetError:
        raise
    except expat.ExpatError as error:
        cause = f"the XML is damaged or cut off: {expat.ErrorString(error.code)}"
        at_fault = content[parser.ErrorByteIndex :][:1]
        remedy = NAME_THE_ENCODING if isinstance(at_fault, bytes) and at_fault >= b"\x80" else None
        raise ModelError(cause, place=Place(source, error.lineno), remedy=remedy) from None
    except (LookupError, ValueError) as error:
        cause = f"its encoding cannot be read ({printable(error)}). Save the file as UTF-8"
        raise ModelError(cause, place=here()) from None
    [top] = path[0].children
    if top.tag not in map(str.lower, roots):
        raise ModelError(
            f"the outermost element is <{printable(top.tag)}>, not <{roots[0]}>. "
            "Name an XMLBIF or Open-PSA file .xml, and a GeNIe file .xdsl",
            place=top.place,
        )
    return top


def legal(text: str) -> str:
    """XML has no way to write most control characters, so they are spelled out."""
    return _ILLEGAL.sub(lambda found: printable(found[0]), text)
