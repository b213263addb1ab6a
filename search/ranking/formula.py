"""Every constant of the ranking. docs/search.md shows how they fit together.

They were chosen on topics mined from COCO's captions, with none of the photos that quality is measured on.
"""

from ..language.plan import Kind

NOUN_FLOOR = 0.002
"""The probability of a noun that an object does not list, so that a miss never scores zero."""
STAND_IN = 0.5
"""What the whole photo's score is worth when it stands in for an object that was not found."""
MISAPPLIED = 0.05
"""What an attribute's score is worth on an object that it makes no sense for: a smiling wall."""

NOUN_WEIGHT = 0.5
"""Within a photo, a noun's probability decides in full which object is meant. Between photos it counts
only to this power, or a doubtful hat that is black would lose to a sure hat that is not."""
SIZE_WEIGHT = 0.3
LARGE = 0.25
"""An object's noun is marked down by (its share of the frame / LARGE) ** SIZE_WEIGHT, if it is smaller."""
ECHO_WEIGHT = 0.3
"""The power of the whole photo's own score for an attribute, in a photo that is all about the noun."""

SUPPORT_SLOPE = 0.35
SUPPORT_MIDPOINT = -4.0
SUPPORT_FLOOR = 0.1
"""The whole photo's support rises from the floor to 1 with SigLIP's logit for the noun. Below the floor it
cannot tell a small object from none."""
BELONGING_FLOOR = 0.3
"""The floor for clothes and parts, which a photo is seldom about."""

TEXT_ALONE = (0.4, -4.4)
TEXT_ON_NOUN = (0.5, 0.5)
"""Slope and intercept, from how far a phrase's logit is above its rival's to the log-odds that it holds."""
SHORTLIST = 1024
"""How many objects free text looks at. If even the last of them fits, it looks at every whole photo too."""

NEGATION_WEIGHT = 2.0
"""An object that is 60% likely to be black is a poor "not black"."""

APART = 0.02
"""What a related thing is worth when it is in the photo, but not where the query says."""
UNPLACED = 0.4
"""And when either of the two has no mask of its own."""
UNCOUNTED = 0.05
"""What a photo's best object is worth when too few individuals were found to make up a count."""
UNSEPARATED = 0.5
"""What a count is worth when it is of regions, each of which may be a flock or half an animal."""
SURPLUS = 0.6
"""The share of its score that a photo loses for showing more than the count."""

NEGLIGIBLE = 0.02
"""An object with a term below this is not looked at when the whole photo can speak for it."""

MARGIN = 0.2
USUAL = {Kind.NOUN: 0.6, Kind.ATTRIBUTE: 0.55, Kind.TEXT: 0.7, Kind.CONCEPT: 1.0, Kind.EXAMPLES: 1.0}
USUAL_RELATION = 0.7
USUAL_NEGATION = 0.9
"""A good match scores at least MARGIN times the product of what each part of a true match usually scores."""
TAUGHT_WEIGHT = 2.0
"""A concept's probability is squared, which puts its cut-off near one half."""

OUTLINE_SHOWN = 0.1
"""A hit shows an object rather than the whole photo if it scores at least this share of the photo's score."""
