"""A logistic regression's odds ratios."""

import numpy as np
import pandas as pd

from bakeoff.models.explaining.subject import Subject


def odds_ratios(coefs: np.ndarray, subject: Subject) -> pd.DataFrame:
    """Per standard deviation of a number, for a gap, and for each category against the average."""
    encoder, features = subject.encoder, subject.features
    owners, numbers = encoder.owners, len(encoder.numbers)
    first_slot = len(owners) - len(encoder.shares)
    levels = encoder.slot_levels[1]
    records = []
    for column, (k, coef) in enumerate(zip(owners, coefs, strict=True)):
        feature = features[k]
        if column >= first_slot:
            siblings = owners[first_slot:] == k
            coef -= coefs[first_slot:][siblings] @ encoder.shares[siblings]
            level = levels[column - first_slot]
            change = f"= {feature.show(level - 2 if level else np.nan)}"
        elif column >= numbers:
            change = "missing"
        elif feature.labels:
            change = "(a riskier category, by one deviation)"
        elif feature.sources[0].kind == "flag":
            coef, change = coef / encoder.scale[k], f"= {feature.show(1)}"
        else:
            change = f"+{feature.show(encoder.scale[k], 3)}"
        records.append((subject.name, feature.name, change, np.exp(coef)))
    table = pd.DataFrame(records, columns=["model", "feature", "change", "odds_ratio"])
    return table.sort_values("odds_ratio", key=lambda odds: -np.abs(np.log(odds)))
