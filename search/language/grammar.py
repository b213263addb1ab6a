"""The small words that hold a query together, and the limits on a query."""

from dataclasses import dataclass
from enum import Enum, auto

from .plan import Field, Node, Term

MAX_CHARACTERS = 1000
MAX_TERMS = 32
MAX_NESTING = 8
MAX_COUNT = 20


class Role(Enum):
    NOUN = auto()
    TRAIT = auto()
    """An attribute, or a share of the frame."""
    LOOSE = auto()
    """Free text or a concept: it describes a noun if there is one, and stands for a thing if not."""
    ANYTHING = auto()
    PHOTO = auto()
    COUNT = auto()
    MORE_THAN = auto()
    FILTER = auto()
    RELATION = auto()
    AND = auto()
    OR = auto()
    COMMA = auto()
    NOT = auto()
    MINUS = auto()
    WITHOUT = auto()
    IS = auto()
    OF = auto()
    ARTICLE = auto()
    FILLER = auto()
    OPEN = auto()
    CLOSE = auto()
    END = auto()


@dataclass(frozen=True)
class Token:
    role: Role
    text: str
    value: Node | int | None = None
    other: Term | None = None
    """Another reading: the attribute, for a noun such as "orange"; the word, for a small word."""
    exact: bool = False
    """Quoted or prefixed, so its neighbours do not change it."""


class Contact(Enum):
    """Where a related thing's mask must lie."""

    WITHIN = auto()
    TOUCHING = auto()
    BENEATH = auto()
    OVERHEAD = auto()
    NEAR = auto()


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


RELATIONS = {
    word: contact
    for contact, words in {
        Contact.WITHIN: "wearing, wears, dressed in",
        Contact.TOUCHING: "with, has, having, holding, holds, carrying, in, inside, on, against, "
        "covered in, covered with, covered by, full of, filled with, surrounded by, of",
        Contact.BENEATH: "over, above, on top of, atop, riding, riding on, across",
        Contact.OVERHEAD: "under, below, beneath, underneath",
        Contact.NEAR: "at, by, near, next to, beside, close to, behind, in front of, among, around, along, "
        "during, from",
    }.items()
    for word in _words(words)
}

COUNTS = _words("one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve")

SMALL_WORDS = {
    word: role
    for role, words in {
        Role.RELATION: ", ".join(RELATIONS),
        Role.COUNT: ", ".join(COUNTS),
        Role.MORE_THAN: "more than",
        Role.AND: "and, but, plus, &, +",
        Role.OR: "or, nor",
        Role.NOT: "not, isn't, aren't, except, excluding",
        Role.MINUS: "non",
        Role.WITHOUT: "without, no, with no, neither",
        Role.IS: "is, are, that is, that are, that's, which is, which are, who is, who are, made of, "
        "made from, made out of, while",
        Role.OF: "of",
        Role.ARTICLE: "a, an, the, some, any, another, my, our, his, her, its, their",
        Role.ANYTHING: "thing, things, object, objects, something, anything, stuff",
        Role.PHOTO: "photo, photos, photograph, photographs, picture, pictures, image, images, pic, pics",
        Role.FILLER: "show me, find, find me, search for, look for, looking for, can you, i want, "
        "i want to see, where is, where are, there is, there are, please, all, either, both, that, which, "
        "who, showing, containing, taken, view of, at least, exactly, pair of, very, really, quite, mostly, "
        "color, colour, colored, coloured",
    }.items()
    for word in _words(words)
}

DATE_WORDS = {
    "in": Field.DATE,
    "on": Field.DATE,
    "from": Field.DATE,
    "during": Field.DATE,
    "after": Field.AFTER,
    "since": Field.AFTER,
    "before": Field.BEFORE,
}

RESERVED = frozenset(SMALL_WORDS)
"""No concept can have one of these as its name."""
