"""What an Open-PSA file defines, and which definition a name refers to."""

from typing import NamedTuple

from bayesnet.base.text import printable, quoted, suggestion
from bayesnet.errors import ModelError
from bayesnet.formats.xml import Element

Path = tuple[str, ...]
"""The names of a fault tree and of the components in it, from the outermost."""

_CONTAINERS = ("define-fault-tree", "define-component")
_EVENTS = ("define-gate", "define-basic-event", "define-house-event")


class Definition(NamedTuple):
    """`name` is the network's name for it: its own if it is public, and else its full path."""

    name: str
    element: Element
    path: Path


class Names:
    """The definitions of one kind. Events and parameters each have their own names."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.defined: dict[str, Definition] = {}
        self._by_path: dict[str, Definition] = {}
        self._has_private = False

    def add(self, element: Element, path: Path, private: bool) -> Definition:
        own = element.attribute("name")
        full = ".".join((*path, own))
        definition = Definition(full if private else own, element, path)
        if first := self.defined.get(definition.name) or self._by_path.get(full):
            cause = f"{printable(own)} is defined twice; the first is on line {first.element.line}"
            raise element.error(cause)
        self.defined[definition.name] = self._by_path[full] = definition
        self._has_private |= private
        return definition

    def find(self, name: str, path: Path) -> Definition | None:
        """What the name means inside these containers. The innermost one is asked first."""
        if not self._has_private and name in self.defined:
            return self.defined[name]
        for depth in range(len(path), -1, -1):
            if found := self._by_path.get(".".join((*path[:depth], name))):
                return found
        return self.defined.get(name)

    def unknown(self, reference: Element) -> ModelError:
        name = reference.attribute("name")
        cure = suggestion(name, self.defined) or " If another file defines it, join the two"
        return reference.error(f"the {self.kind} {quoted(name)} is not defined.{cure}")


class Definitions:
    """The events, the parameters and the common-cause groups, wherever the file has them."""

    def __init__(self, root: Element) -> None:
        self.events, self.parameters = Names("event"), Names("parameter")
        self.groups: dict[str, Definition] = {}  # by the name of each member
        self._gather(root, (), private=False)

    def _gather(self, container: Element, path: Path, private: bool) -> None:
        for element in contents(container):
            role = element.attributes.get("role", "private" if private else "public")
            if role.strip().lower() not in ("private", "public"):
                raise element.error(f"a role is private or public, not {quoted(role)}")
            is_private = role.strip().lower() == "private"
            if element.tag in _EVENTS:
                self.events.add(element, path, is_private)
            elif element.tag == "define-parameter":
                self.parameters.add(element, path, is_private)
            elif element.tag == "define-ccf-group":
                self._add_group(element, path, is_private)
            elif element.tag in _CONTAINERS:
                self._gather(element, (*path, element.attribute("name")), is_private)
            elif element.tag == "model-data":
                self._gather(element, path, is_private)
            else:
                raise refusal(element, "Only fault trees are read, from one file: take it out")

    def _add_group(self, element: Element, path: Path, private: bool) -> None:
        own = element.attribute("name")
        if (model := element.attribute("model")).lower() != "beta-factor":
            cause = f"{printable(own)}: the common-cause model {quoted(model)} is not supported"
            raise element.error(f"{cause}. Only beta-factor is")
        group = Definition(".".join((*path, own)) if private else own, element, path)
        for member in element.one("members", own).children:
            self.groups[self.events.add(member, path, private).name] = group


def contents(element: Element) -> list[Element]:
    """Its children, but for those that only describe it."""
    return [child for child in element.children if child.tag not in ("label", "attributes")]


def arguments(element: Element, least: int, most: float) -> list[Element]:
    """Its contents, if it has a fitting number of them."""
    found = contents(element)
    if not least <= len(found) <= most:
        wanted = f"at least {least}" if len(found) < least else f"at most {most}"
        cause = f"<{printable(element.tag)}> holds {len(found)} elements, and takes {wanted}"
        raise element.error(cause)
    return found


def described(element: Element) -> dict[str, str]:
    """Its label, as the key that holds it in a network."""
    label = element.text_of("label").split()
    return {"description": " ".join(label)} if label else {}


def refusal(element: Element, cure: str) -> ModelError:
    return element.error(f"<{printable(element.tag)}> is not supported. {cure}")
