"""A forest with random splits. scikit-learn grows it, and it is stored as XGBoost's trees are.

So it is scored, explained and checked by the same code as every other forest.
"""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeClassifier

from bakeoff.features.encoding import Encoded

NO_PARENT = 2**31 - 1
_MARKS = {"float32": b"d", "int32": b"l", "int64": b"L", "uint8": b"U"}


def grow(train: Encoded, weights: np.ndarray, count: int, rows: int, **options: Any) -> np.ndarray:
    """The stored trees, whose leaves add up to the risk. Each sees no more than `rows` rows.

    `options` are ExtraTreeClassifier's. scikit-learn's own forest would spend as long on cloning
    and checking a small tree as on growing it.
    """
    # Splits are drawn between ranks: between values, most would only cut off an outlier.
    ranks, cuts = np.empty_like(train.ordinal), []
    for k, values in enumerate(train.ordinal.T):
        seen = np.unique(values[~np.isnan(values)])
        ranks[:, k] = np.where(np.isnan(values), np.nan, np.searchsorted(seen, values))
        between = np.maximum(seen[:-1] / 2 + seen[1:] / 2, np.nextafter(seen[:-1], np.inf))
        cuts.append(np.append(between, np.finfo(np.float32).max))
    chance, y, trees = np.random.RandomState(0), train.y, []
    has_gaps = bool(np.isnan(ranks).any())
    with config_context(skip_parameter_validation=True):
        for k, seed in enumerate(chance.randint(2**31 - 1, size=count)):
            drawn = chance.randint(len(y), size=rows) if len(y) > rows else slice(None)
            # With a limit on leaves, a node's children get consecutive numbers, as XGBoost needs.
            tree = ExtraTreeClassifier(max_leaf_nodes=len(y), random_state=seed, **options)
            # It is scikit-learn's check of the input that finds the gaps.
            tree.fit(ranks[drawn], y[drawn], weights[drawn], check_input=has_gaps)
            trees.append(_tree(tree.tree_, cuts, 1 / count) | {"id": k})
    return np.frombuffer(_ubjson(_model(trees, len(cuts))), dtype=np.uint8)


def _tree(tree: Any, cuts: list[np.ndarray], share: float) -> dict[str, Any]:
    left, right, cover = tree.children_left, tree.children_right, tree.weighted_n_node_samples
    splits, feature = np.flatnonzero(left >= 0), np.maximum(tree.feature, 0)
    risk, impurity = share * tree.value[:, 0, 1], tree.impurity * cover
    sizes = np.array([len(each) for each in cuts])
    place = np.clip(tree.threshold, 0, sizes[feature] - 1).astype(int)
    cut = np.concatenate(cuts)[(np.cumsum(sizes) - sizes)[feature] + place]
    parents = np.full(len(left), NO_PARENT)
    parents[left[splits]] = parents[right[splits]] = splits
    floats = {
        "base_weights": risk,
        "loss_changes": np.where(left < 0, 0, impurity - impurity[left] - impurity[right]),
        "split_conditions": np.where(left < 0, risk, cut),
        "sum_hessian": cover,
    }
    numbers = {"left_children": left, "right_children": right, "split_indices": feature}
    numbers |= {"parents": parents, "categories": left[:0], "categories_nodes": left[:0]}
    sizes_as_text = {"num_nodes": len(left), "num_feature": len(cuts), "size_leaf_vector": 1}
    return {
        **{name: values.astype(np.float32) for name, values in floats.items()},
        **{name: values.astype(np.int32) for name, values in numbers.items()},
        **dict.fromkeys(["categories_segments", "categories_sizes"], np.zeros(0, dtype=np.int64)),
        "default_left": (tree.missing_go_to_left * (left >= 0)).astype(np.uint8),
        "split_type": np.zeros(len(left), dtype=np.uint8),
        "tree_param": {"num_deleted": "0"} | {k: str(v) for k, v in sizes_as_text.items()},
    }


def _model(trees: list[dict[str, Any]], features: int) -> dict[str, Any]:
    """XGBoost's documented model schema, for one round of parallel trees."""
    count = len(trees)
    booster = {
        "gbtree_model_param": {"num_parallel_tree": str(count), "num_trees": str(count)},
        "iteration_indptr": [0, count],
        "tree_info": [0] * count,
        "trees": trees,
    }
    shape = {"base_score": "[0E0]", "num_class": "0", "num_feature": str(features)}
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": booster},
        "learner_model_param": shape | {"num_target": "1"},
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
    }
    return {"learner": learner, "version": [3, 2, 0]}


def _ubjson(value: Any) -> bytes:
    """As JSON text, a forest would take longer to write and read than to grow."""
    match value:
        case int():
            return b"L" + value.to_bytes(8)
        case str():
            return b"S" + _ubjson(len(value)) + value.encode()
        case list():
            return b"[#" + _ubjson(len(value)) + b"".join(map(_ubjson, value))
        case dict():
            members = (_ubjson(name)[1:] + _ubjson(item) for name, item in value.items())
            return b"{" + b"".join(members) + b"}"
    content = value.astype(value.dtype.newbyteorder(">")).tobytes()
    return b"[$" + _MARKS[value.dtype.name] + b"#" + _ubjson(len(value)) + content
