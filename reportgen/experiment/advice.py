"""What an experiment recommends: the simplest candidate that nothing detectably beats."""

from ..comparison import Contrast, Rival, contrasts
from ..predictions import Note
from ..settings import Settings

LEAD = "balanced_accuracy"


def against_none(rivals: dict[str, Rival], settings: Settings) -> list[Contrast]:
    pairs = [(rivals.get(f"{name.partition('+')[0]}+none"), rival) for name, rival in rivals.items()]
    return contrasts([(plain, rival) for plain, rival in pairs if plain and plain is not rival], True, settings)


def recommend(ranked: dict[str, Rival], settings: Settings) -> tuple[str, list[Note]]:
    """`ranked` holds the cross-validated predictions, best first."""
    best = next(iter(ranked))
    model = best.partition("+")[0]
    family = {name: rival for name, rival in ranked.items() if name.partition("+")[0] == model}

    def is_beaten(name: str) -> bool:
        found = contrasts([(family[name], rival) for other, rival in family.items() if other != name], True, settings)
        return any(
            each.differences[LEAD].value > 0 and each.differences[LEAD].p_holm < 1 - settings.confidence
            for each in found
        )

    simple = [name for name in (f"{model}+none", f"{model}+threshold") if name in family]
    chosen = next((name for name in simple if not is_beaten(name)), best)
    estimate, plain = ranked[chosen].evaluation.metrics[LEAD], family.get(f"{model}+none")
    values = {
        "name": chosen,
        "model": model,
        "metric": LEAD,
        "value": estimate.value,
        "plain": plain and plain.evaluation.value(LEAD),
    }
    result = Note("remedy-gain" if plain and plain is not family[chosen] else "remedy-result", values)
    if (ranked[best].evaluation.metrics[LEAD].low or 0) <= 1 / len(ranked[best].rows.classes):
        return chosen, [Note("recommend-nothing"), result]
    if len(family) == 1 or not simple:
        return chosen, [Note("recommend-only", values), result]
    if chosen not in simple:
        return chosen, [Note("recommend-remedy", values), result, Note("remedy-beats")]
    others = [Note("no-better-remedy")] if len(family) > len(simple) else []
    return chosen, [Note(f"recommend-{chosen.partition('+')[2]}", values), result, *others]
