"""Inside the tree models: gain importance, and one tree node by node."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit

from bakeoff.models.explaining.subject import Subject

if TYPE_CHECKING:
    from bakeoff.models.tree import Tree

SHOWN_DEPTH = 4


def gain_table(gains: np.ndarray, subject: Subject) -> pd.DataFrame:
    """Each feature's share of all the improvement that splits made."""
    table = {
        "model": subject.name,
        "feature": [feature.name for feature in subject.features],
        "share": gains / (gains.sum() or 1),
    }
    return pd.DataFrame(table).sort_values("share", ascending=False)


def tree_table(tree: "Tree", subject: Subject, *, strict: bool) -> pd.DataFrame:
    """The top of a tree, a row per node. `strict` says that a split asks `<` rather than `<=`."""
    name, features = subject.name, subject.features
    records = []

    def visit(node: int, parent: int, answer: str, depth: int) -> None:
        is_leaf = tree.left[node] == node
        record = {"model": name, "node": node, "parent": parent, "answer": answer, "depth": depth}
        record |= {
            "cover": tree.cover[node],
            "feature": "",
            "question": "",
            "gain": np.nan,
            "log_odds": np.nan,
        }
        records.append(record)
        if is_leaf:
            record["log_odds"] = tree.score[node] - (tree.score[0] if node and not strict else 0)
            return
        record["question"], gaps_left = _question(tree, node, subject, strict)
        record |= {"feature": features[tree.feature[node]].name, "gain": tree.gain[node]}
        for child, left in ((tree.left[node], True), (tree.right[node], False)):
            if depth < SHOWN_DEPTH:
                answer = ("yes" if left else "no") + (", missing" if left == gaps_left else "")
                visit(child, node, answer, depth + 1)

    visit(0, -1, "", 0)
    return pd.DataFrame(records)


def _question(tree: "Tree", node: int, subject: Subject, strict: bool) -> tuple[str, bool]:
    """What a split asks of its feature, and whether a missing value answers yes."""
    encoder, features = subject.encoder, subject.features
    k, threshold = tree.feature[node], np.float32(tree.threshold[node])
    feature, goes_left = features[k], np.less if strict else np.less_equal
    if feature.labels:
        start = encoder.offsets[np.searchsorted(encoder.categories, k)]
        left = goes_left(encoder.log_odds[start : start + 2 + len(feature.labels)], threshold)
        labels = np.array(feature.labels, dtype=object)
        yes, no = labels[left[2:]], labels[~left[2:]]
        question = (
            f"is a category with a rate under {expit(threshold + subject.sampling_shift):.0%}"
        )
        if 0 < len(yes) <= min(len(no), 2):
            question = f"is {' or '.join(yes)}"
        elif 0 < len(no) <= 2:
            question = f"is not {' or '.join(no)}"
        return question, bool(left[0])
    gaps_left = (
        tree.gaps_go_left[node] if encoder.gappy[k] else goes_left(encoder.median[k], threshold)
    )
    if feature.sources[0].kind == "flag" and 0 < threshold <= 1:
        return f"is {feature.show(0)}", bool(gaps_left)
    return f"{'<' if strict else '≤'} {feature.show(float(threshold))}", bool(gaps_left)
