"""Write the example files. Needs scikit-learn. All but `breast_cancer.csv` are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

HERE = Path(__file__).parent
random = np.random.default_rng(7)


def save(name, columns):
    pd.DataFrame(columns).to_csv(HERE / name, index=False, float_format="%.4g")


def count_table(names, classes, matrix):
    rows = [(truth, said, cases) for truth, row in zip(classes, matrix) for said, cases in zip(classes, row)]
    return pd.DataFrame(rows, columns=names)


def breast_cancer():
    """Out-of-fold predictions on the Wisconsin diagnostic data (Wolberg, Street and Mangasarian; CC BY 4.0)."""
    data = load_breast_cancer()
    truth, folds = data.target_names[data.target], StratifiedKFold(5, shuffle=True, random_state=0)
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    first, second = (
        cross_val_predict(model, data.data, truth, cv=folds, method="predict_proba")[:, 1]
        for model in (logistic, GaussianNB())
    )
    return {"truth": truth, "prob_malignant": first.round(6), "naive_bayes": second.round(6)}


def sepsis(patients=1500):
    """A validation study with three sites, repeat visits, a few missing outcomes, and one site that does worse."""
    patient = np.repeat(np.arange(patients), random.choice([1, 2, 3], patients, p=[0.7, 0.2, 0.1]))
    site = random.choice(["Coast", "Hill", "River"], patients)[patient]
    ill = (random.random(patients) < 0.18)[patient]
    gap = np.where(site == "River", 1.3, 2.2)
    signal = 0.7 * random.normal(size=patients)[patient] + 0.71 * random.normal(size=len(patient)) + gap * ill
    return {
        "patient_id": patient + 1,
        "site": site,
        "age": random.integers(18, 95, patients)[patient],
        "truth": np.where(random.random(len(patient)) < 0.01, "", np.where(ill, "sepsis", "no sepsis")),
        "prob_sepsis": expit(logit(0.18) + 1.9 * (signal - 0.95)),
    }


def machine_faults(rows=600):
    """Two features and a rare class, for `reportgen experiment`."""
    heat, vibration = random.normal(size=(2, rows))
    fault = random.random(rows) < expit(-4.2 + 1.7 * heat + 1.3 * vibration)
    return {"temperature": 70 + 8 * heat, "vibration": 3 + 0.6 * vibration, "fault": fault.astype(int)}


if __name__ == "__main__":
    save("paradox.csv", {"truth": ["positive"] + ["negative"] * 999, "prediction": "negative"})
    save(
        "seguros.csv",
        count_table(["real", "predicción", "frecuencia"], ["no renueva", "renueva"], [[626, 167], [120, 962]]),
    )
    grades = [[412, 31, 6, 1], [38, 171, 22, 2], [5, 19, 66, 8], [1, 6, 14, 11]]
    save("grades.csv", count_table(["truth", "prediction", "count"], ["none", "mild", "moderate", "severe"], grades))
    save("breast_cancer.csv", breast_cancer())
    save("dossier/sepsis.csv", sepsis())
    save("machine_faults.csv", machine_faults())
