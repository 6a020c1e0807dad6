"""What the template of a comparison or an experiment is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from ..analysis.contrasts import Contrast
from ..analysis.tasks import KEY_COLUMNS
from ..checks.gates import GateResult
from ..figures import interval_plots, score_plots
from ..figures.canvas import Drawing
from ..figures.plot import FULL_WIDTH, HALF_WIDTH
from ..results import Comparison
from ..stats.metrics import METRICS
from ..wording import narrative
from ..wording.language import Language
from . import clinical_blocks, comparison_blocks
from .blocks import Block, Figures, Intro, Paragraph, Tabulation
from .page import DOSSIER_END, Page
from .report_page import ReportPage, methods_used, only

MOST_OVERLAID, MOST_CONTRASTS = 8, 10
SPLITS = ("train", "cv", "test")
_HEADINGS = {"metrics": "section.metrics-of-each", "experiment": "experiment.effects"}


@dataclass
class ComparisonPage(Page):
    report: Comparison
    t: Language

    def __post_init__(self) -> None:
        models = self.report.models
        self.evaluations = (
            self.report.experiment.ranking
            if self.report.experiment
            else {name: model.analysis.evaluation for name, model in models.items()}
        )
        self.key_metrics = max(self.evaluations.values(), key=lambda each: len(each.metrics)).key_metrics
        if self.report.lead not in self.key_metrics:
            self.key_metrics = [self.report.lead, *(key for key in self.key_metrics if key != "specificity")][
                :KEY_COLUMNS
            ]
        self.findings = narrative.of_models(self.report, self.t)
        self.contrasts = self.report.contrasts[:MOST_CONTRASTS]
        self.first = next(iter(models.values()))
        self.pages = {name: ReportPage(model, self.t) for name, model in models.items()}
        shown = [*self.key_metrics, *([] if self.report.experiment else comparison_blocks.own_metrics(self.report))]
        self.methods = methods_used([only(shown, each.metrics) for each in self.evaluations.values()])
        differences = [difference for contrast in self.report.contrasts for difference in contrast.differences.values()]
        self.difference_methods = list(dict.fromkeys(each.method for each in differences))

    @property
    def result(self) -> Comparison:
        return self.report

    @property
    def usual_title(self) -> str:
        return "page.experiment-title" if self.report.experiment else "page.comparison-title"

    def heading(self, section: str) -> str:
        return self.t(_HEADINGS[section]) if section in _HEADINGS else super().heading(section)

    @property
    def methods_cited(self) -> Iterable[str]:
        return [*self.methods, *self.difference_methods, *(key for each in self.contrasts for key in each.differences)]

    @cached_property
    def paragraphs(self) -> list[str]:
        related = (each for each in self.report.contrasts if each.ratios and not self.report.experiment)
        return [
            *super().paragraphs,
            *dict.fromkeys("relative-paired" if each.paired else "relative-unpaired" for each in related),
        ]

    @cached_property
    def sections(self) -> list[str]:
        analysis, dossier, is_plain = self.first.analysis, self.report.study is not None, not self.report.experiment
        wanted = {
            "summary": True,
            "study": dossier,
            "flow": dossier,
            "participants": analysis.participants,
            "experiment": not is_plain,
            "differences": is_plain,
            "metrics": is_plain,
            "outcomes": analysis.outcomes,
            "readers": any(each.reader_study and each.reader_study.evaluations for each in self.analyses),
            "zones": analysis.zones,
            "centres": analysis.centre,
            "subgroups": self._subgroups,
            "curves": any(each.curves for each in self.analyses),
            "methods": True,
            "provenance": True,
            **dict.fromkeys(DOSSIER_END, dossier),
        }
        return [name for name, shown in wanted.items() if shown]

    @property
    def builders(self) -> dict[str, Callable[[], list[Block]]]:
        report, t = self.report, self.t
        arms = {name: model.analysis for name, model in report.models.items() if model.analysis.reader_study}
        return {
            "flow": lambda: comparison_blocks.flow(report, t),
            "participants": self.pages[self.first.name].builders["participants"],
            "metrics": lambda: comparison_blocks.accuracy(report, t),
            "readers": lambda: clinical_blocks.readers(arms, t),
            "outcomes": lambda: self._of_each("outcomes"),
            "zones": lambda: self._of_each("zones"),
            "centres": lambda: self._of_each("centres"),
            "subgroups": lambda: comparison_blocks.subgroups(report, self._subgroups, t),
            "curves": lambda: [Intro(t("curves.intro")), Figures(self.curves())],
        }

    @cached_property
    def _subgroups(self) -> dict[str, dict[str, str]]:
        page = self.pages[self.first.name]
        return {
            column: dict(zip(shown, page.named(shown, column)))
            for column, groups in page.subgroups.items()
            if (shown := page.group_rows(groups))
        }

    def differences(self) -> list[Block]:
        has_ratios = any(each.ratios for each in self.contrasts)
        blocks: list[Block] = [
            Intro(self.t("comparison.ratios-intro" if has_ratios else "comparison.differences-intro"))
        ]
        blocks += [
            block for each in self.contrasts for block in comparison_blocks.differences(self.report, each, self.t)
        ]
        if self.contrasts != self.report.contrasts:
            blocks.append(Paragraph(self.t("comparison.more-pairs", pairs=len(self.report.contrasts))))
        return blocks

    def _of_each(self, section: str) -> list[Block]:
        blocks: list[Block] = []
        for name, page in self.pages.items():
            if section in page.sections:
                intro, *own = page.blocks(section)
                blocks = blocks or [intro]
                blocks += [self._named(block, name) for block in own]
        return blocks

    def _named(self, block: Block, model: str) -> Block:
        if isinstance(block, Tabulation):
            return replace(block, caption=self.t("format.of-model", model=model, text=block.caption))
        return block

    def forests(self) -> list[Drawing]:
        """The leading metric's, and that of each metric with a margin."""
        keys = dict.fromkeys([*(key for key in METRICS if self._margins(key)), self.report.lead])
        width = FULL_WIDTH if len(keys) == 1 else HALF_WIDTH
        return [drawing for key in keys if (drawing := self.forest(key, width))]

    def _margins(self, key: str) -> list[float]:
        gates = (result.gate for result in self.report.difference_gates if result.gate)
        return sorted(
            {gate.limit for gate in gates if gate.metric == key and not (gate.label or gate.every_class or gate.column)}
        )

    @property
    def gates(self) -> list[GateResult]:
        return sorted(self.report.gates, key=lambda gate: gate.passed)

    @property
    def splits(self) -> list[str]:
        return [split for split in SPLITS if split in self.first.analysis.splits]

    def curves(self) -> list[Drawing]:
        named = {
            name: own
            for name in list(self.evaluations)[:MOST_OVERLAID]
            if (own := self.report.models[name].analysis.curves)
        }
        if not named:
            return []
        decided = {name: own for name, own in named.items() if "decision" in own}
        return score_plots.overlaid(named, self.t, "-models") + (
            [score_plots.decision(decided, self.t, self.report.settings.prevalence)] if decided else []
        )

    def forest(self, key: str, width: float = FULL_WIDTH) -> Drawing | None:
        def label(contrast: Contrast) -> str:
            return contrast.second if self.report.experiment else f"{contrast.second} − {contrast.first}"

        rows = {
            label(each): (d.value, d.low, d.high) for each in self.report.contrasts if (d := each.differences.get(key))
        }
        if not rows:
            return None
        return interval_plots.forest(rows, key, 0, self.t, name="differences", width=width, margins=self._margins(key))

    def boundaries(self) -> list[Drawing]:
        from ..figures.boundary import boundary

        assert self.report.experiment
        return [boundary(each, self.t) for each in self.report.experiment.boundaries]
