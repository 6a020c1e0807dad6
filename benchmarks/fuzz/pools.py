"""The values that inputs are made of."""

LABEL_SETS = [["1", "0"]] * 6 + [
    ["yes", "no"],
    ["Sí", "No"],
    ["1", "-1"],
    ["TRUE", "FALSE"],
    ["1"],
    ["0"],
    ["a"],
    ["cat", "dog"],
    ["0", "1", "2"],
    ["a", "b", "c", "d"],
    ["positive", "negative", "equivocal"],
    ["<b>", "$5-$10", "猫"],
]
ODD = [
    *("", " ", "NA", "nan", "None", "inf", "-inf", "1e400", "1e-320", "-0", "1,5", "1.000", "1,234", "50%", "%"),
    *("0x1", "١", "²", "007", "1.0", "A", "'", '"', "\\", "\0", "\x1b", "=1+1", "[]", "[0.2, 0.8]", "{}"),
    *("{'a': 1}", "1:a", "Total", "y_true", "9" * 30, "x" * 300, "\n", "1e5", "-", "2026-13-01"),
    *("[1, 0]", "['a', 'b']", r"['\x']", "[[1]]", "{'1': 0.5, '0': 0.5}", "{1: [}", "[1e999, 0]", "a|b", "#DIV/0!"),
    *('"a', 'a"', "two\nlines", "1,0\n0,1\n1", "01/02/26", "31 Feb 2026", "1.234,5"),
    *("<0.27", ">20", "<=1e99", "0001-01-01", "9999-12-31", "3 Jan 2026", "1e99", "-1e308", "2", "-1", "0", "0.5"),
]
NAMES = [
    *("y_true", "truth", "label", "y_pred", "prediction", "y_score", "score", "prob_1", "prob_a", "p0", "a"),
    *("1", "count", "n", "split", "fold", "patient_id", "id", "confidence", "decision", "", "Real"),
    *("predicted_label", "x", "model", "reader", "reader_1", "r2", "case", "true_a", "pred_a", "1", "tp", "labels"),
    *("_LEVEL_", "_FROM_", "P_1", "Prediction (y_true)", "probability", "distribution", "Resample", "eye", "logit"),
]
OPTIONS = {
    "threshold": [
        *("youden", "f1", "mcc", "0", "1", "0.3", "sensitivity>=1", "specificity>=1", "cost=5", "<=0.3", "1e99"),
        *("ppv>=1", "ppv>=0.2", "top=1", "top=1000", "top=100%", "top=0.1%"),
    ],
    "prevalence": [1e-9, 0.01, 0.999],
    "confidence": [0.5, 0.9999],
    "proportion_interval": ["exact"],
    "auc_interval": ["delong"],
    "positive": ["1", "0", "a", "cat"],
    "score_of": ["1", "a", ["a", "b"]],
    "scale": ["probability", "margin", "marker"],
    "unit": ["ng/mL"],
    "agreement": [True],
    "audience": ["clinical"],
    "ordinal": ["0,1,2", "a,b,c,d", "0,1"],
    "goal": ["detect", "confirm"],
    "lang": ["es"],
    "interval_width": [0.0001, 0.9],
    "min_group": [0, 2],
    "gate": [
        *("auc.low > 0.5", "ppv[1] > 0", "sensitivity >= 0 in every subgroup", "f1 > 0 in every outcome"),
        *("answered >= 0.5", "cases >= 1 in every class", "gap.fpr.high <= 0.5 by my_by", "cost < 9", "brier < 1"),
        *("difference.accuracy.low > -0.5", "difference.auc > 0 in every subgroup"),
    ],
    "rename": ["1=a", "a=b", "0=1"],
    "rename_predicted": ["1=0", "other=1"],
    "indeterminate": ["other", "equivocal", "none"],
    "missing": ["", "0"],
    "case_sensitive": [True],
    "decimal": ["comma", "point"],
    "zones": ["0.5", "0.2,0.8", "-1e99,1e99"],
    "multilabel": ["|", "none"],
    "outcome_threshold": ["a=0.2", "a=youden"],
}
# The share of inputs that get each option.
OPTION_RATE = 0.03


def some_options(random):
    return {key: random.choice(values) for key, values in OPTIONS.items() if random.random() < OPTION_RATE}


def mutated(random, text, pieces):
    """The text, or that with a few pieces put in, or in place of some characters."""
    for _ in range(random.choice([0, 0, 0, 1, 1, 3])):
        start = random.randint(0, len(text))
        text = text[:start] + random.choice(pieces) + text[start + random.choice([0, 0, 1, 5]) :]
    return text


def damaged(random, content):
    """Mostly whole; otherwise cut short, or with a few bytes changed."""
    start, end = sorted(random.randint(0, len(content)) for _ in range(2))
    noise = random.choice([random.randbytes(1), random.randbytes(2), b"\xff" * 4, b"\0", b'"', b"9"])
    overwritten = content[:end] + noise + content[end + len(noise) :]
    broken = [content[:end], content[start:], content[:start] + content[end:], overwritten, overwritten]
    return random.choice(broken) if random.random() < 0.2 else content
