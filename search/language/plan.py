"""What a query means: things with traits, and filters, joined by and, or and not."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    NOUN = "noun"
    ATTRIBUTE = "attribute"
    CONCEPT = "concept"
    """A detector that the user taught and saved."""
    TEXT = "text"
    """Words outside the vocabulary, for the text encoder."""
    EXAMPLES = "examples"
    """The photos or objects that came with the query. It cannot be typed."""


class Field(StrEnum):
    FOLDER = "folder"
    TAG = "tag"
    DATE = "date"
    AFTER = "after"
    BEFORE = "before"


@dataclass(frozen=True)
class Term:
    """One word, under its canonical name, that gives every object a probability."""

    kind: Kind
    name: str
    least: float | None = None
    """An object that scores less than this does not match at all."""


@dataclass(frozen=True)
class Share:
    """A bound on how much of the frame an object fills."""

    above: bool
    share: float


@dataclass(frozen=True)
class Related:
    """Another thing that this one wears, holds, touches or lies near: "in" a blue shirt."""

    word: str
    thing: "Thing"


@dataclass(frozen=True)
class Thing:
    """One object of a photo, or `count` objects alike."""

    nouns: tuple[Term, ...] = ()
    """It is any one of these. With none, it may be anything, the whole photo included."""
    traits: tuple["Node", ...] = ()
    """All of these hold of it: terms, shares and related things, or and, or and not of them."""
    count: int | None = None


@dataclass(frozen=True)
class Filter:
    """A fact about a photo. A date is a year, a month or a day, as ISO 8601 writes it."""

    field: Field
    value: str


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class And:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Node", ...]


Node = Term | Share | Related | Thing | Filter | Not | And | Or


@dataclass(frozen=True)
class Plan:
    root: Node | None
    """Things and filters, or and, or and not of them. An empty query has none, and matches every photo."""
    ignored: tuple[str, ...] = field(default=(), compare=False)
    """Typed words that say nothing about a photo: "show me", "photos of"."""
    suggestion: str | None = field(default=None, compare=False)
    """The query with its likely typos put right."""

    @property
    def things(self) -> list[Thing]:
        """Every thing, related ones included, in the order in which they were typed."""
        return [node for node in walk(self.root) if isinstance(node, Thing)]


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Thing(nouns, traits):
            return nouns + traits
        case Related(thing=part) | Not(part):
            return (part,)
        case And(parts) | Or(parts):
            return parts
        case _:
            return ()


def walk(node: Node | None) -> Iterator[Node]:
    if node is not None:
        yield node
        for child in children(node):
            yield from walk(child)


def negate(node: Node) -> Node:
    return node.part if isinstance(node, Not) else Not(node)


def join(connective: type[And] | type[Or], parts: list[Node]) -> Node:
    """At least one part, with no connective directly inside another of its kind."""
    flat = [each for part in parts for each in (part.parts if isinstance(part, connective) else (part,))]
    return flat[0] if len(flat) == 1 else connective(tuple(flat))
