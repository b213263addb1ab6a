"""The words that a model knows, in the order of its scores, and how they relate."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ...core.objects import WHOLE_PHOTO
from ..tables import BadFile
from . import files
from .checks import problems_of
from .people import SKIN, names_a_person
from .words import OTHER, Attribute, Noun, normalise, tidy

Key = TypeVar("Key")


@dataclass(frozen=True)
class Vocabulary:
    """Every method takes a word in any of its spellings, and gives canonical names back."""

    attributes: tuple[Attribute, ...]
    nouns: tuple[Noun, ...]

    @classmethod
    def default(cls) -> "Vocabulary":
        return cls.load(Path(__file__).parent)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        """From a folder with attributes.csv and nouns.csv."""
        return cls((), ()).extended(folder)

    def save(self, folder: Path) -> None:
        files.write(folder, self.attributes, self.nouns)

    def extended(self, folder: Path) -> "Vocabulary":
        """With the rows of a folder's attributes.csv, nouns.csv or both after ours, so that indices hold."""
        attributes, nouns = files.read(folder)
        result = Vocabulary(self.attributes + tuple(attributes.values()), self.nouns + tuple(nouns.values()))
        if problems := problems_of(self.attributes, self.nouns, attributes, nouns):
            raise BadFile(*problems)
        return result

    def with_attributes(self, additions: Iterable[str | Attribute]) -> "Vocabulary":
        """With those that it does not know yet at the end. A bare name will do."""
        new = (Attribute(tidy(word)) if isinstance(word, str) else word for word in additions)
        return Vocabulary(self.attributes + _unknown(new, self.attribute_spellings), self.nouns)

    @cached_property
    def attribute_spellings(self) -> Mapping[str, int]:
        """The index for every name and spelling, normalised."""
        return _indices(self.attributes)

    @cached_property
    def noun_spellings(self) -> Mapping[str, int]:
        return _indices(self.nouns)

    def attribute_index(self, word: str) -> int | None:
        return self.attribute_spellings.get(normalise(word))

    def noun_index(self, word: str) -> int | None:
        return self.noun_spellings.get(normalise(word))

    def attribute(self, word: str) -> Attribute | None:
        index = self.attribute_index(word)
        return None if index is None else self.attributes[index]

    def noun(self, word: str) -> Noun | None:
        index = self.noun_index(word)
        return None if index is None else self.nouns[index]

    @cached_property
    def types(self) -> Mapping[str, tuple[int, ...]]:
        """The indices of each type's attributes."""
        return _grouped((attribute.type, index) for index, attribute in enumerate(self.attributes))

    @cached_property
    def groups(self) -> Mapping[str, tuple[int, ...]]:
        """The indices of each set of alternatives. An attribute with no group is in none."""
        return _grouped((each.group, index) for index, each in enumerate(self.attributes) if each.group)

    def broader(self, noun: str) -> tuple[str, ...]:
        """The noun and all that it is a kind of: puppy, dog, animal. Empty for an unknown word."""
        index = self.noun_index(noun)
        return () if index is None else self._families[index]

    def narrower(self, noun: str) -> tuple[str, ...]:
        """The noun and every kind of it: vehicle, bus, school bus."""
        return _names(self.nouns, self.noun_index(noun), lambda index: self._narrower_nouns.get(index, ()))

    def implied(self, attribute: str) -> tuple[str, ...]:
        """The attribute and all that follow from it: navy, blue."""
        return _names(self.attributes, self.attribute_index(attribute), self._implied.__getitem__)

    def is_person(self, noun: str) -> bool:
        """Whether it is a word for a person or their skin, in this vocabulary or outside it."""
        if noun not in self._people:
            kinds = self.broader(noun)
            if len(kinds) > 1:  # The vocabulary knows what it is a kind of: a pitcher may be a container.
                self._people[noun] = "person" in kinds or not SKIN.isdisjoint(kinds)
            else:
                self._people[noun] = names_a_person(kinds[0] if kinds else noun)
        return self._people[noun]

    def applicable(self, name: str, nouns: Mapping[str, float] | None = None) -> NDArray[np.bool_]:
        """[attributes]: those that may be said, unasked, of an object with this name and these likely nouns.

        What looks most like a person is one, whatever it is called.
        """
        likely = (nouns or {}).items()
        as_person = sum(share for noun, share in likely if self.is_person(noun))
        as_other = max((share for noun, share in likely if not self.is_person(noun)), default=0.0)
        if name not in self._applicable:
            self._applicable[name] = np.array(
                [self.applies(each.name, name) for each in self.attributes], bool
            )
        is_person = name != WHOLE_PHOTO and as_person > as_other
        return self._applicable[name] & ~(self._not_of_people & is_person)

    def applies(self, attribute: str, noun: str) -> bool:
        """Whether the attribute makes sense for the noun. Of an unknown noun, anything may."""
        key = self._restricted_like.get(attribute, attribute), noun
        if key not in self._answers:
            self._answers[key] = self._applies(*key)
        return self._answers[key]

    def _applies(self, attribute: str, noun: str) -> bool:
        found = self.attribute(attribute)
        kinds = (WHOLE_PHOTO,) if noun == WHOLE_PHOTO else self.broader(noun)
        if found and self._is_not_of_people(found) and self.is_person(noun):
            return False
        if found is None or not found.applies_to:
            return True
        if not kinds:
            return found.applies_to != (WHOLE_PHOTO,)
        return any((self.broader(word) or (normalise(word),))[0] in kinds for word in found.applies_to)

    def _is_not_of_people(self, attribute: Attribute) -> bool:
        """A person's colour would read as a guess at their race, and a material would be the clothes'."""
        if attribute.type in ("color", "material") or attribute.group == "lightness":
            return True
        # One that was learned from a dataset has no type: "dark brown".
        last = attribute.type == OTHER and self.attribute(attribute.name.rpartition(" ")[2])
        return bool(last and last.type == "color") or bool(re.search(r"\bskin(ned)?\b", attribute.name))

    @cached_property
    def _not_of_people(self) -> NDArray[np.bool_]:
        return np.array([self._is_not_of_people(each) for each in self.attributes], bool)

    @cached_property
    def _restricted_like(self) -> dict[str, str]:
        """For each attribute, the first that applies to the same nouns. Those are few."""
        firsts: dict[object, str] = {}
        return {
            each.name: firsts.setdefault((each.applies_to, self._is_not_of_people(each)), each.name)
            for each in self.attributes
        }

    @cached_property
    def _answers(self) -> dict[tuple[str, str], bool]:
        return {}

    @cached_property
    def _people(self) -> dict[str, bool]:
        return {}

    @cached_property
    def _applicable(self) -> dict[str, NDArray[np.bool_]]:
        return {}

    @cached_property
    def _broader_nouns(self) -> list[list[int]]:
        return [_known(noun.broader, self.noun_index) for noun in self.nouns]

    @cached_property
    def _families(self) -> list[tuple[str, ...]]:
        return [_names(self.nouns, at, self._broader_nouns.__getitem__) for at in range(len(self.nouns))]

    @cached_property
    def _narrower_nouns(self) -> Mapping[int, tuple[int, ...]]:
        return _grouped((parent, child) for child, each in enumerate(self._broader_nouns) for parent in each)

    @cached_property
    def _implied(self) -> list[list[int]]:
        return [_known(attribute.implies, self.attribute_index) for attribute in self.attributes]


def _indices(words: Sequence[Attribute | Noun]) -> dict[str, int]:
    spellings = {normalise(each): index for index, word in enumerate(words) for each in word.spellings}
    return spellings | {normalise(word.name): index for index, word in enumerate(words)}


def _unknown(words: Iterable[Attribute], spellings: Iterable[str]) -> tuple[Attribute, ...]:
    taken, new = set(spellings), []
    for word in words:
        if normalise(word.name) not in taken:
            taken.update(map(normalise, (word.name, *word.spellings)))
            new.append(word)
    return tuple(new)


def _known(words: Iterable[str], index_of: Callable[[str], int | None]) -> list[int]:
    return [index for index in map(index_of, words) if index is not None]


def _grouped(pairs: Iterable[tuple[Key, int]]) -> dict[Key, tuple[int, ...]]:
    members: dict[Key, list[int]] = defaultdict(list)
    for key, index in pairs:
        members[key].append(index)
    return {key: tuple(indices) for key, indices in members.items()}


def _names(
    words: Sequence[Attribute | Noun], start: int | None, neighbours: Callable[[int], Iterable[int]]
) -> tuple[str, ...]:
    """All that can be reached from `start`, nearest first."""
    reached = [] if start is None else [start]
    seen = set(reached)
    for index in reached:
        new = [other for other in dict.fromkeys(neighbours(index)) if other not in seen]
        seen.update(new)
        reached += new
    return tuple(words[index].name for index in reached)
