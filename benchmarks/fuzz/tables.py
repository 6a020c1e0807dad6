"""Tables in every layout, as columns with the options that go with them. A list in a cell stays a list."""

from .pools import LABEL_SETS, NAMES, ODD, some_options

OUTCOMES = ["a", "b", "high risk", "1", "a++"]


def some(random, rows, *pools):
    return random.choices(random.choice(pools), k=rows)


def scores(random, rows):
    uniform = [random.random() for _ in range(rows)]
    extremes = [[1e-300, 1e-17, 1 - 1e-16, 0.5], [-1e99, 1e99, 0], [5, 5 + 1e-13], [0.499999, 0.500001]]
    return some(random, rows, [0, 1], [0.5], [0], ["<0.27", 1.5, 7, ">20"], uniform, uniform, uniform, *extremes)


def shares(random, classes):
    weights = [random.choice([0, 1, random.random()]) + 1e-300 for _ in range(classes)]
    return [weight / sum(weights) for weight in weights]


def plain(random, truth, labels):
    rows, columns = len(truth), {"y_true": truth}
    if random.random() < 0.6:
        guessed = some(random, rows, labels, labels[:1], [*labels, "other"], [*labels, "invalid", ""])
        columns["y_pred"] = random.choice([truth, guessed, guessed])
    if len(labels) > 2 and random.random() < 0.6:
        columns |= zip((f"prob_{label}" for label in labels), zip(*(shares(random, len(labels)) for _ in truth)))
    elif random.random() < 0.75 or "y_pred" not in columns:
        columns[random.choice(["y_score", "decision", f"prob_{labels[-1]}", "confidence"])] = scores(random, rows)
    return columns, {}


def listed_scores(random, truth, labels):
    """As NumPy, JSON, Spark and BigQuery hold them, perhaps beside a one-hot truth."""
    cell_of = random.choice(
        [
            list,
            lambda row: dict(zip(labels, row)),
            lambda row: {"type": 1, "values": row},
            lambda row: [{"label": label, "prob": share} for label, share in zip(labels, row)],
        ]
    )
    one_hot = [[int(label == each) for each in labels] for label in truth]
    spread = dict(zip((f"true_{label}" for label in labels), zip(*one_hot)))
    columns = random.choice([{"y_true": truth}, {"y_true": truth, "y_pred": truth}, {"y_true": one_hot}, spread])
    return columns | {"probability": [cell_of(shares(random, len(labels))) for _ in truth]}, {}


def outcome_columns(random, truth, labels):
    rows, columns, prefix = len(truth), {}, random.choice(["true_", ""])
    for name in OUTCOMES[: random.randint(2, len(OUTCOMES))]:
        columns[prefix + name] = some(random, rows, [0, 1], [0, 1], [0, 1], [0], [1], [0, 1, ""], labels)
        if random.random() < 0.8:
            columns[f"prob_{name}"] = scores(random, rows)
        if random.random() < 0.4:
            columns[f"pred_{name}"] = some(random, rows, [0, 1], [0], [0, 1, ""])
    return columns, {}


def label_sets(random, truth, labels):
    def sets():
        return [random.sample(OUTCOMES, random.randint(0, 3)) for _ in truth]

    def marks():
        return [random.choices([0, 1], k=3) for _ in truth]

    joined = {name: list(map("|".join, sets())) for name in ("y_true", "y_pred")}
    return random.choice(
        [
            ({"y_true": sets(), "y_pred": sets()}, {}),
            (joined, random.choice([{}, {"multilabel": "|"}, {"multilabel": "|"}])),
            ({"y_true": marks(), "y_pred": marks()}, {}),
            ({"y_true": marks(), "y_score": [shares(random, 3) for _ in truth]}, {}),
        ]
    )


def stacked(random, truth, labels):
    """Models or readers, one below another."""
    column = random.choice(["model", "reader", "reader", "eye", "depth"])
    names = random.choice([["x", "y"], [1, 2, 3], ["x", "y", ""]])
    columns, _ = plain(random, truth * len(names), labels)
    columns[column] = [name for name in names for _ in truth]
    if random.random() < 0.8:
        columns[random.choice(["case", "id", "patient_id"])] = list(range(len(truth))) * len(names)
    if random.random() < 0.2:
        columns = {name: cells[:-1] for name, cells in columns.items()}
    return columns, random.choice([{}, {}, {"where": f"{column}={names[0]}"}, {"reader": column}, {"each": column}])


def side_by_side(random, truth, labels):
    """Models or readers, with a column for each."""
    names = random.choice([["reader_1", "reader_2"], ["r1_ct", "r2_ct", "r1_mr", "r2_mr"], ["cnn_pred", "svm_pred"]])
    columns = {"y_true": truth} | {name: some(random, len(truth), labels, labels, range(5)) for name in names}
    if random.random() < 0.3:
        columns |= {name: scores(random, len(truth)) for name in ("cnn_prob", "svm_prob")}
    return columns, random.choice([{}, {}, {"reader": names}, {"prediction": names[0]}])


def any_table(random, layout=None):
    """Well formed, but with few rows, lone classes, ties, certainties and extreme scales."""
    labels, rows = random.choice(LABEL_SETS), random.choice([1, 2, 3, 5, 12, 12, 40, 40])
    truth = random.choices(labels, [random.random() ** 2 + 1e-9 for _ in labels], k=rows)
    layouts = [plain] * 5 + [listed_scores, outcome_columns, label_sets, stacked, side_by_side]
    columns, options = (layout or random.choice(layouts))(random, truth, labels)
    columns = {name: list(cells) for name, cells in columns.items()}
    _add_roles(random, columns, options)
    return columns, some_options(random) | options


def _add_roles(random, columns, options):
    rows = len(next(iter(columns.values())))
    features = (["g"], ["g", "h", ""], range(50), [0.5, 1e99, -1e99, ""], ["1,234", "2,5"], [n / 7 for n in range(99)])
    extras = {
        "count": ([0, 1, 2], [1, 10**12], [0], [30]),
        "weight": ([1], [0, 0.5, 3], [1e-9, 1e9]),
        "subject": (["p"], ["p", "q", ""], range(rows + 1)),
        "by": features,
        "describe": features,
        "explore": features,
        "centre": (["g"], ["g", "h", "i"], ["g", "h", "i", "j", ""]),
        "miss_cost": ([0], [1, 50, ""], [1e99, -1]),
        "split": (["train", "test"], ["train", "val", "test"], ["train"]),
        "fold": ([1], [1, 2, ""]),
        "date": (["2026-01-01"], ["2026-01-01", "2026-03-05", ""], ["01/02/2026", "13/02/2026"], ["3 Jan 2026"]),
    }
    for option, pools in extras.items():
        if random.random() < 0.07:
            columns[f"my_{option}"], options[option] = some(random, rows, *pools), f"my_{option}"
    if "miss_cost" in options:
        options["alarm_cost"] = random.choice(["0", "7", "1e99", "my_miss_cost"])
    if "by" in options:
        options["by"] += random.choice(["", "", "", ":1,20", ":", "*my_by", "*y_true"])
    if "date" in options:
        window = {"since": "-30d", "until": "2026-02-01", "period": "day", "date_order": "day-first"}
        options |= {"as_of": "2026-03-06"} | dict(random.sample(sorted(window.items()), random.randint(0, 2)))


def spoilt(random, columns):
    """With odd names and cells."""
    rate, renaming = random.choice([0, 0, 0, 0, 0.01, 0.03, 0.03, 0.3, 1]), random.choice([0, 0, 0.25])
    return {
        random.choice(NAMES) if random.random() < renaming else name: [
            random.choice(ODD) if random.random() < rate else cell for cell in cells
        ]
        for name, cells in columns.items()
    }


def parted(random, columns):
    """The model's columns, those of a truth file, and the options that join them."""
    outputs = ("y_pred", "y_score", "prob", "pred", "decision", "confidence", "cnn", "svm", "model", "r")
    own = {name: cells for name, cells in columns.items() if name.startswith(outputs)}
    truths = {name: cells for name, cells in columns.items() if name not in own}
    if random.random() < 0.3:
        own = {name.removeprefix("prob_"): cells for name, cells in own.items()}
    if random.random() < 0.4:
        return own, truths, {}
    rows = len(next(iter(columns.values())))
    ids = list(range(rows))
    others = [random.sample(ids, rows), [each + 1 for each in ids], [f"0{each}" for each in ids], [*ids[1:], ""]]
    theirs = random.choice([ids, ids, [each // 2 for each in ids], *others])
    return own | {"id": ids}, truths | {"id": theirs}, random.choice([{"id": "id"}] * 4 + [{}])
