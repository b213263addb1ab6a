"""What a run of `index` did, as figures and in words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class IndexReport:
    """What one run did."""

    found: int
    """Files of photos that the scan saw, changed or not."""
    added: int
    """New or edited photos."""
    recognised: int
    """Files that were moved, copied or given other keywords, and needed no model."""
    detailed: int
    """Photos that went through the detail pass, or got their regions."""
    removed: int
    """Files that are gone."""
    skipped: int
    """Files and folders that failed in this run."""
    offline: tuple[str, ...]
    """Roots that are unplugged or empty. Their photos stay in the library."""


def changes_in(report: IndexReport) -> str:
    """A sentence, or nothing where nothing changed."""
    counts = {
        "photos added": report.added,
        "files recognised": report.recognised,
        "photos detailed": report.detailed,
        "files gone": report.removed,
        "skipped": report.skipped,
    }
    changes = ", ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
    return changes and f"{changes.capitalize()}."


def offline_notice(root: str) -> str:
    return (
        f"{root} is offline or empty. Its photos stay in the library "
        "until you remove it with `attrsearch root remove`."
    )
