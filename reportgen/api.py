"""The Python interface. Keyword options are the command's, with `_` for `-`."""

import html
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from .config.keywords import ArrayKeywords, Keywords, documented
from .config.options import build
from .config.settings import Destination, Settings
from .config.study import settings_from
from .errors import InputError
from .output.document import Document
from .output.files import file_name
from .pipeline import make_comparison, make_report
from .reading.loading import each_of
from .remote.gathering import gathered
from .sources import Source
from .stats.estimate import Estimate
from .stats.metrics import ALIASES
from .verification import verify as find_differences
from .wording.verdict import verdict_of

if TYPE_CHECKING:
    import pandas


_ARRAY_NAMES = {"by": "group", "weight": "weight", "subject": "subject", "date": "date"}


class _Metrics(dict[str, Estimate]):
    """Also answers to the other names that gates take."""

    def __missing__(self, key: str) -> Estimate:
        if key not in ALIASES:
            raise KeyError(key)
        return self[ALIASES[key]]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(ALIASES.get(str(key), key))

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(ALIASES.get(key, key), default)


class Result:
    """A finished report or comparison. In a notebook it displays as its HTML page."""

    def __init__(self, document: Document, stem: str, sources: list[Source]) -> None:
        self._document, self._stem = document, stem
        self._inputs = [path for source in sources for path in source.files]

    @cached_property
    def data(self) -> dict[str, Any]:
        """The JSON report, as plain Python values."""
        return dict(json.loads(self._document.json))

    @property
    def metrics(self) -> dict[str, Estimate]:
        """A report's headline estimates. For a comparison, look under `data["models"]`."""
        return _Metrics({key: Estimate(**estimate) for key, estimate in self.data.get("metrics", {}).items()})

    @cached_property
    def tables(self) -> dict[str, "pandas.DataFrame"]:
        """The tables of the CSV format, by name: metrics, matrix, findings, and any others that apply."""
        import pandas

        from .output.spreadsheet import tables_of

        found = tables_of(self._document.result, self._document.language)
        return {name: pandas.DataFrame(list(rows), columns=list(header)) for name, (header, rows) in found.items()}

    @property
    def findings(self) -> list[dict[str, Any]]:
        """In a comparison, each names its `model`."""
        models = self.data.get("models", {})
        of_models = [finding | {"model": name} for name, model in models.items() for finding in model["findings"]]
        return [*self.data.get("findings", []), *of_models]

    @property
    def passed(self) -> bool:
        """Whether every gate held."""
        return self._document.result.passed

    def html(self) -> str:
        return self._document.html

    def pdf(self) -> bytes:
        return self._document.pdf

    def save(
        self, output: str | Path = "reports", format: str | Sequence[str] = "html,pdf,json", stem: str | None = None
    ) -> list[Path]:
        """Write the outputs and return their paths."""
        destination = build(Destination, {"output": output, "format": format})
        paths, failure = self._document.save(destination.output, stem or self._stem, destination.format, self._inputs)
        if failure:
            raise failure
        return paths

    def __repr__(self) -> str:
        verdict = verdict_of(self._document.result, self._document.language)
        return "\n".join([f"{self._document.result.name}: {verdict.headline}", *verdict.sentences])

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles stay out of the notebook's."""
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe srcdoc="{html.escape(self.html())}" sandbox style="{style}"></iframe>'


@overload
def report(data: Any, *, each: str | Sequence[str], **options: Unpack[Keywords]) -> dict[str, Result]: ...
@overload
def report(data: Any, **options: Unpack[Keywords]) -> Result: ...
@documented
def report(
    data: Any, *, each: str | Sequence[str] | None = None, **options: Unpack[Keywords]
) -> Result | dict[str, Result]:
    """Report on a path, a DataFrame, an Arrow table, or a dict of columns. With `each`, one for each value."""
    with _prepared([data], settings_from({**options, "each": each})) as (sources, settings):
        source, *others = sources
        if others:
            raise InputError("folder-of-inputs").within(data)
        if not settings.each:
            return Result(Document(make_report(source, settings)), source.stem, sources)
        return {
            name: Result(Document(make_report(source, own)), f"{source.stem}-{file_name(name)}", sources)
            for name, _, own in each_of(source, settings)
        }


@documented
def report_arrays(
    truth: ArrayLike,
    predicted: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    *,
    classes: Sequence[Any] | None = None,
    groups: ArrayLike | Mapping[str, ArrayLike] | None = None,
    weights: ArrayLike | None = None,
    subjects: ArrayLike | None = None,
    dates: ArrayLike | None = None,
    **options: Unpack[ArrayKeywords],
) -> Result:
    """Report on arrays with one row for each case.

    A 2-D `truth` is one-hot, or has a column for each of several outcomes. `classes` names the columns of the 2-D
    arrays, like an estimator's `classes_`. `groups` is one array, a DataFrame or a dict of named arrays.
    """
    if predicted is None and scores is None:
        raise InputError("needs-answers")
    keywords: dict[str, Any] = dict(options)
    columns: dict[str, Any] = {}
    answers: dict[str, Any] = {"truth": truth, "predicted": predicted, "score": scores}
    for role, values in answers.items():
        if np.ndim(truth) == 2 and np.ndim(values) == 2:
            names = classes if classes is not None else getattr(truth, "columns", range(np.shape(truth)[1]))
            columns |= {f"{role}_{name}": own for name, own in zip(names, np.transpose(np.asarray(values)))}
        elif values is not None:
            columns[role] = np.asarray(values) if role == "score" else values
    if classes is not None and "score" in columns:
        keywords.setdefault("score_of", [str(label) for label in classes])
    beside: dict[str, Any] = {"by": groups, "weight": weights, "subject": subjects, "date": dates}
    for option, values in beside.items():
        # An option that names a column may be given the array itself.
        if values is None and np.shape(keywords.get(option, "")) == np.shape(truth)[:1]:
            values = keywords.pop(option)
        if values is not None:
            own = dict(values.items()) if _is_a_table(values) else {_ARRAY_NAMES[option]: values}
            columns |= own
            keywords[option] = list(own) if option == "by" else next(iter(own))
    with _prepared([columns], settings_from(keywords)) as (sources, settings):
        return Result(Document(make_report(sources[0], settings)), sources[0].stem, sources)


@documented
def compare(data: Any, **options: Unpack[Keywords]) -> Result:
    """Compare the models in one table (`score=["old", "new"]`), a list of paths, or a dict of named tables."""
    names, given = [], data if isinstance(data, list | tuple) else [data]
    if isinstance(data, Mapping) and all(map(_is_a_table, data.values())):
        names, given = list(data), list(data.values())
    with _prepared(given, settings_from(options)) as (sources, settings):
        sources = [replace(source, name=str(name)) for source, name in zip(sources, names)] or sources
        return Result(Document(make_comparison(sources, settings)), "comparison", sources)


@contextmanager
def _prepared(inputs: Iterable[Any], settings: Settings) -> Iterator[tuple[list[Source], Settings]]:
    """The products here are too short for BLAS's threads, which would only take cores from the other work."""
    with threadpool_limits(1, "blas"), gathered(inputs, settings) as found:
        yield found


def _is_a_table(value: Any) -> bool:
    """And not one column of a table."""
    return isinstance(value, str | Path | Mapping) or hasattr(value, "columns")


def verify(
    report: str | Path, *inputs: str | Path, truth_file: str | Path | None = None, templates: str | Path | None = None
) -> list[str]:
    """What differs between a stored PDF or JSON report and the one that its input gives now. Empty if they agree."""
    return find_differences(Path(report), inputs, truth_file, Path(templates) if templates else None).messages
