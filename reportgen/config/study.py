"""A study's protocol: what only its authors know, and the options that make its dossier."""

import base64
from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any

from ..errors import InputError, concerning, unknown
from ..notes import Note
from .choices import Guideline
from .options import Declaration, Declared, Url, build, keys_of, option, read_toml
from .settings import Destination, Settings

_IMAGES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_NOT_PROSE = ("title", "authors", "version", "logo", "guideline", "checklist")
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
    guideline: Guideline | None = option("The checklist to print; by default the one that fits.", choices=Guideline)
    checklist: tuple[str, ...] = option("The authors' own answer to any item, as a table by item.", many=True)

    @classmethod
    def load(cls, path: Path) -> "Study":
        given = _keys_for(cls, _read(path))
        with concerning(path):
            return build(cls, given, path.parent)

    @property
    def answers(self) -> dict[str, str]:
        return {item.strip().lower(): text for item, _, text in (pair.partition("=") for pair in self.checklist)}

    @property
    def description(self) -> dict[str, str | None]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self) if spec.name not in _NOT_PROSE}

    def stored(self) -> dict[str, Any]:
        stated = {"guideline": self.guideline, "checklist": self.answers}
        cover = {"title": self.title, "authors": self.authors, "version": self.version}
        return cover | self.description | {key: value for key, value in stated.items() if value}

    def logo_address(self) -> str | None:
        if self.logo is None:
            return None
        kind = _IMAGES.get(self.logo.suffix.lower())
        if kind is None or not self.logo.is_file() or self.logo.stat().st_size > LARGEST_LOGO:
            raise InputError("logo", path=self.logo, megabytes=LARGEST_LOGO >> 20)
        return f"data:{kind};base64,{base64.b64encode(self.logo.read_bytes()).decode()}"


def under_protocol(declared: type[Declared], given: Mapping[str, Any], study: str | Path | None) -> dict[str, Any]:
    """The given options, over those of the study file. Gates add up, so that no criterion of the protocol is lost."""
    if not isinstance(study, str | Path):
        return dict(given)
    path = Path(study)
    specs, keys = keys_of(declared), _keys_for(declared, _read(path))
    keys.pop("title", None)
    protocol = {specs[key].name: _beside(path, specs[key], value) for key, value in keys.items()}
    typed = {
        specs[name].name if (name := key.replace("-", "_")) in specs else key: value for key, value in given.items()
    }
    typed = {key: value for key, value in typed.items() if value is not None}
    if "gate" in protocol and "gate" in typed:
        agreed = _listed(protocol["gate"])
        typed["gate"] = [*agreed, *(gate for gate in _listed(typed["gate"]) if gate not in agreed)]
    return protocol | typed


def settings_from(given: Mapping[str, Any]) -> Settings:
    return build(Settings, under_protocol(Settings, given, given.get("study")))


def _read(path: Path) -> dict[str, Any]:
    given = read_toml(path)
    if isinstance(given.get("study"), dict):
        given |= given.pop("study")
    known = [key for declared in (Study, Settings, Destination) for key in keys_of(declared) if key != "study"]
    given = {key.replace("-", "_"): value for key, value in given.items()}
    if stray := [key for key in given if key not in known]:
        raise unknown(Note("what.key"), stray[0], known).within(path)
    return given


def _keys_for(declared: type, given: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if key in keys_of(declared)}


def _beside(study: Path, spec: Field[Any], value: Any) -> Any:
    """Paths are relative to the study file."""
    is_path = Declaration.of(spec).kind is Path and isinstance(value, str) and not Url.PATTERN.fullmatch(value)
    return (study.parent / Path(value).expanduser()).absolute() if is_path else value


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
