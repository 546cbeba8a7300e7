"""Inside the tree models: gain importance, one tree node by node, and the boosting curve."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from bakeoff.engine.fits import Problem
from bakeoff.models.booster import Trees
from bakeoff.models.boosting import watch
from bakeoff.models.encoding import Encoder
from bakeoff.models.family import Setting
from bakeoff.models.tree import Tree
from bakeoff.stats.logistic import logistic_loss
from bakeoff.tables.features import Feature

SHOWN_DEPTH = 4


def gain_importance(name: str, model: Trees | Tree, features: Sequence[Feature]) -> pd.DataFrame:
    """Each feature's share of all the improvement that splits made."""
    if isinstance(model, Tree):
        gains = np.bincount(model.feature, model.gain, minlength=len(features))
    else:
        totals = model.booster.get_score(importance_type="total_gain")
        gains = np.array([totals.get(f"f{k}", 0.0) for k in range(len(features))])
    table = {
        "model": name,
        "feature": [f.name for f in features],
        "share": gains / (gains.sum() or 1),
    }
    return pd.DataFrame(table).sort_values("share", ascending=False)


def first_tree(model: Trees) -> Tree:
    """A booster's first tree, in the form of a lone decision tree."""
    stored = json.loads(model.booster[:1].save_raw("json"))
    tree = {
        k: np.array(v)
        for k, v in stored["learner"]["gradient_booster"]["model"]["trees"][0].items()
    }
    nodes, leaf = np.arange(len(tree["left_children"])), tree["left_children"] < 0
    return Tree(
        depth=len(nodes),
        feature=tree["split_indices"],
        threshold=tree["split_conditions"],
        left=np.where(leaf, nodes, tree["left_children"]),
        right=np.where(leaf, nodes, tree["right_children"]),
        gaps_go_left=tree["default_left"].astype(bool),
        score=np.where(leaf, tree["split_conditions"], 0),
        cover=tree["sum_hessian"],
        gain=tree["loss_changes"],
    )


def tree_table(
    name: str, tree: Tree, encoder: Encoder, features: Sequence[Feature], *, strict: bool
) -> pd.DataFrame:
    """The top of a tree, a row per node. `strict` says that a split asks `<` rather than `<=`."""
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
        record["question"], gaps_left = _question(tree, node, encoder, features, strict)
        record |= {"feature": features[tree.feature[node]].name, "gain": tree.gain[node]}
        for child, left in ((tree.left[node], True), (tree.right[node], False)):
            if depth < SHOWN_DEPTH:
                answer = ("yes" if left else "no") + (", missing" if left == gaps_left else "")
                visit(child, node, answer, depth + 1)

    visit(0, -1, "", 0)
    return pd.DataFrame(records)


def _question(
    tree: Tree, node: int, encoder: Encoder, features: Sequence[Feature], strict: bool
) -> tuple[str, bool]:
    """What a split asks of its feature, and whether a missing value answers yes."""
    k, threshold = tree.feature[node], np.float32(tree.threshold[node])
    feature, goes_left = features[k], np.less if strict else np.less_equal
    if feature.labels:
        start = encoder.offsets[np.searchsorted(encoder.categories, k)]
        left = goes_left(encoder.log_odds[start : start + 2 + len(feature.labels)], threshold)
        labels = np.array(feature.labels, dtype=object)
        yes, no = labels[left[2:]], labels[~left[2:]]
        question = f"is a category with a rate under {expit(threshold):.0%}"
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


def boosting_curve(setting: Setting, problem: Problem) -> pd.DataFrame:
    """Log loss round by round on the first outer fold, with the shipped setting, and beyond it."""
    train, held_out = problem.encoded(0)
    shown = slice(None, 4000)
    outcomes = train.y[shown], problem.strata.y[problem.outer[0].test]
    stop = setting["rounds"]
    looks = np.union1d(np.linspace(1, 1.5 * stop, 30).astype(int), [stop]).tolist()
    rows = np.vstack([train.ordinal[shown], held_out.ordinal])
    losses = [
        [
            logistic_loss(y, part)[0].mean()
            for y, part in zip(outcomes, np.split(scores, [len(outcomes[0])]), strict=True)
        ]
        for _, scores in watch(train, rows, setting, looks)
    ]
    training, validation = np.transpose(losses)
    curve = {"round": looks, "training": training, "held_out": validation}
    return pd.DataFrame(curve | {"shipped": np.equal(looks, stop)})
