"""What only the authors know about a validation study, and where a dossier answers each reporting item."""

import base64
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from .errors import InputError
from .options import build, option, read_toml

_IMAGES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
LARGEST_LOGO = 2 << 20


@dataclass(frozen=True)
class Study:
    title: str | None = option("Title on the cover.")
    authors: tuple[str, ...] = option("Who will sign.", many=True)
    version: str | None = option("Version of this dossier.")
    logo: Path | None = option("A PNG, JPEG or SVG image for the cover.", kind=Path)
    intended_use: str | None = option("What the test is for, who uses it, and where in the care pathway.")
    objectives: str | None = option("The questions and hypotheses.")
    index_test: str | None = option("The test or model under study.")
    reference_standard: str | None = option("How the truth was established.")
    population: str | None = option("Who was eligible.")
    setting: str | None = option("Where and when participants were found.")
    design: str | None = option("Prospective or retrospective, and how participants were sampled.")
    blinding: str | None = option("What each test's readers knew.")
    limitations: str | None = option("Known weaknesses.")
    ethics: str | None = option("Approval and consent.")
    registration: str | None = option("Registry, number and protocol.")
    funding: str | None = option("Funders and conflicts of interest.")

    @classmethod
    def load(cls, path: Path) -> "Study":
        given = read_toml(path)
        try:
            return build(
                cls,
                given["study"] if list(given) == ["study"] and isinstance(given["study"], dict) else given,
                path.parent,
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @property
    def description(self) -> dict[str, str | None]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self)[4:]}

    def stored(self) -> dict[str, Any]:
        return {"title": self.title, "authors": self.authors, "version": self.version} | self.description

    def logo_address(self) -> str | None:
        if self.logo is None:
            return None
        kind = _IMAGES.get(self.logo.suffix.lower())
        if kind is None or not self.logo.is_file() or self.logo.stat().st_size > LARGEST_LOGO:
            raise InputError(
                f"the logo {self.logo} must be a PNG, JPEG or SVG file of at most {LARGEST_LOGO >> 20} MB."
            )
        return f"data:{kind};base64,{base64.b64encode(self.logo.read_bytes()).decode()}"


# Where an item is answered: a section of the dossier, or a field of the study. A `~` marks an answer that the authors
# must complete. Items that are not listed are theirs alone.
ANSWERS = {
    "stard": {
        **{"1": "~title", "2": "~summary", "3": "intended_use", "4": "objectives", "5": "design", "6": "population"},
        **{"7": "~population", "8": "setting", "9": "design", "10a": "index_test", "10b": "reference_standard"},
        **{"11": "~reference_standard", "12a": "~methods", "12b": "~reference_standard", "13a": "blinding"},
        **{"13b": "blinding", "14": "methods", "15": "flow", "16": "flow", "17": "~subgroups", "18": "~sample_size"},
        **{"19": "~flow", "23": "summary", "24": "metrics", "26": "limitations", "28": "registration"},
        **{"29": "registration", "30": "funding"},
    },
    "tripod": {
        **{"1": "~title", "2": "~summary", "3a": "~intended_use", "3b": "intended_use", "4": "objectives"},
        **{"5a": "~design", "5b": "setting", "6a": "setting", "6b": "population", "7": "~methods"},
        **{"8a": "reference_standard", "8c": "blinding", "9b": "~index_test", "10": "~sample_size", "11": "flow"},
        **{"12a": "~splits", "12d": "~subgroups", "12e": "methods", "12g": "~index_test", "14": "~subgroups"},
        **{"15": "~methods", "17": "ethics", "18a": "funding", "18b": "funding", "18c": "registration"},
        **{"18d": "registration", "20a": "~flow", "21": "~flow", "23a": "metrics", "23b": "subgroups"},
        **{"25": "~summary", "26": "limitations"},
    },
}


def answer_to(checklist: str, item: str, study: Study, sections: list[str]) -> tuple[str, str | None]:
    """Whether an item is `answered`, `partly` answered or left to the `author`, and in which section."""
    place = ANSWERS[checklist].get(item, "")
    status, place = ("partly", place[1:]) if place.startswith("~") else ("answered", place)
    if place in sections:
        return status, place
    # The tool cannot judge the authors' prose, so it says only that they wrote some.
    return (
        ("stated" if status == "answered" else status, "study")
        if place and getattr(study, place, None)
        else ("author", None)
    )
