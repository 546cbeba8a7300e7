"""Leaks that hide in several columns. The model is the witness.

While it is too good to be true, the few features that make it so are found, the guiltiest column
among them is set aside, and it is asked again: leaks come in families.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

from bakeoff.pipelines.data_engineering.pairs import leaking_made_feature, leaking_pairs
from bakeoff.pipelines.data_engineering.probes import GIVES_AWAY, Probe, has_rarer_outcome
from bakeoff.pipelines.data_engineering.witness import Testimony, Witness
from bakeoff.stats.comparison import auc_noise
from bakeoff.stats.metrics import Ranking

NEAR_PERFECT = 0.995
HIGHEST_AUC = 0.9999  # the normal quantile of 1 is infinite
STILL_HIGH = 0.90  # once a leak is found, the search goes on down to this AUC
ORDINARY = 0.85
UNCANNY = 0.95  # from this AUC, features that are weak alone are suspect together
JOINT = 2  # the synergy of features that tell far more together than alone
RELATED = 0.4  # a correlation of ranks, within each outcome
MISSED = 0.025  # a loss of AUC beyond the witness's own noise
FEW, SEVERAL = 4, 8  # features in a core; several only where the evidence is stronger
MAX_FAMILY = 12  # a signal that outlasts so many removals is spread out, as honest ones are


@dataclass
class Suspects:
    reasons: dict[str, str] = field(default_factory=dict)
    only_pairs: bool = True  # each was found beside one partner, which leaves no doubt


class Search:
    """`cleared` columns are known in time, and `blamed` ones are not, by the user's settings."""

    def __init__(
        self,
        probes: Sequence[Probe],
        witness: Witness,
        cleared: Collection[str],
        blamed: Collection[str],
    ) -> None:
        self._probes, self._witness = probes, witness
        self._cleared, self._blamed = cleared, blamed

    def features_without(self, columns: Collection[str]) -> list[int]:
        return [
            k
            for k, probe in enumerate(self._probes)
            if not any(name in columns for name in probe.feature.columns)
        ]

    def auc_without(self, columns: Collection[str]) -> float:
        return self._witness.ask(self.features_without(columns)).auc

    def run(self, gone: Collection[str]) -> Suspects:
        found, is_certain = Suspects(), False
        for _ in range(MAX_FAMILY):
            left = self.features_without([*gone, *found.reasons])
            if pair := next(leaking_pairs([self._probes[k] for k in left]), None):
                core = [
                    k for k in left if self._probes[k].feature in (pair[0].feature, pair[1].feature)
                ]
                auc, is_joint, is_odd = pair[2], True, True
            elif core := self._core(left, is_first=not found.reasons):
                auc, found.only_pairs = self._witness.ask(core).auc, False
                is_joint = self._synergy(core) >= JOINT
                is_odd = is_joint or self._settles(self._witness.ask(core))
            elif made := leaking_made_feature([self._probes[k] for k in left]):
                core = [k for k in left if self._probes[k].feature in [p.feature for p in made[0]]]
                auc, is_joint, is_odd, found.only_pairs = made[1], True, True, False
            else:
                break
            is_certain = is_certain if found.reasons else is_odd
            found.reasons |= dict.fromkeys(
                self._guilty(core, left, is_joint), self._reason(core, auc)
            )
        if found.reasons and not is_certain:
            # Honest signal fades as columns go; a leak's ends at a cliff.
            cliff = STILL_HIGH if len(found.reasons) <= FEW else ORDINARY
            is_most = len(found.reasons) > max(FEW, len(self._probes) / 2)
            if is_most or self.auc_without([*gone, *found.reasons]) >= cliff:
                return Suspects()
        return found

    def accomplices(self, family: Collection[str]) -> dict[str, str]:
        """Columns that move with the family's, and tell far more in company than they do alone."""
        found: dict[str, str] = {}
        left = self.features_without(family)
        members = [probe for k, probe in enumerate(self._probes) if k not in left]
        for probe in sorted((self._probes[k] for k in left), key=lambda probe: -probe.auc):
            if probe.feature.part or probe.auc < 0.5 + 2 * auc_noise(probe.y):
                continue
            kin = max(members, key=lambda member: _related(probe, member), default=None)
            if kin is None or _related(probe, kin) < RELATED:
                continue
            gone = [*family, *found]
            with_it, without = self.auc_without(gone), self.auc_without([*gone, probe.feature.name])
            gain = ndtri(min(with_it, HIGHEST_AUC)) ** 2 - ndtri(min(without, HIGHEST_AUC)) ** 2
            if with_it - without >= MISSED and gain >= JOINT * ndtri(probe.auc) ** 2:
                found[probe.feature.name] = (
                    f"It moves with '{kin.feature.name}', and tells far more in company than alone."
                )
        return found

    def _core(self, features: list[int], *, is_first: bool) -> list[int]:
        """The few features that make the witness too good, or none."""
        whole = self._witness.ask(features)
        if whole.auc < (UNCANNY if is_first else STILL_HIGH) and not self._settles(whole):
            return []
        core = self._fewest(features, (1.3 if is_first else 2) * (1 - whole.auc) + 0.003)
        if not core:
            return []
        said, synergy = self._witness.ask(core), self._synergy(core)
        if self._settles(whole) and self._settles(said):
            return core
        if not is_first:
            return core if len(core) <= FEW or synergy >= 0.75 * JOINT else []
        is_perfect = whole.auc >= (GIVES_AWAY if len(core) <= FEW else NEAR_PERFECT)
        return core if is_perfect or (said.auc >= UNCANNY and synergy >= JOINT) else []

    def _fewest(self, features: list[int], loss: float) -> list[int]:
        """As few features as come within `loss` of an AUC of 1; none if several do not."""

        def suffice(chosen: list[int]) -> bool:
            return 1 - self._witness.ask(chosen).auc <= loss

        def weightiest_first(chosen: list[int]) -> list[int]:
            return sorted(chosen, key=lambda k: -self._witness.ask(chosen).weights[k])

        while len(features) > SEVERAL:
            features = weightiest_first(features)[: max(SEVERAL, len(features) // 2)]
        if not suffice(features):
            return []
        for k in reversed(weightiest_first(features)):
            fewer = [other for other in features if other != k]
            features = fewer if fewer and suffice(fewer) else features
        return features

    def _synergy(self, core: list[int]) -> float:
        """How many times further the core parts the outcomes than its features add up to alone."""
        alone = ndtri(np.clip([self._probes[k].auc for k in core], 0.5, HIGHEST_AUC))
        together = ndtri(min(self._witness.ask(core).auc, HIGHEST_AUC))
        return float(together / max(np.linalg.norm(alone), 0.1))

    def _settles(self, said: Testimony) -> bool:
        """Whether it is certain of most of the rarer outcome, far more than its AUC explains."""
        y = self._witness.y
        rare = has_rarer_outcome(y)
        ranking = Ranking(rare.astype(int), said.risk if y.mean() < 0.5 else -said.risk)
        share = (
            ranking.events[0][ranking.events[0] >= 0.99 * ranking.rows[0]].max(initial=0)
            / rare.sum()
        )
        false_alarms = max(0.01 * share * rare.sum(), 1) / (~rare).sum()
        expected = ndtr(np.sqrt(2) * ndtri(said.auc) + ndtri(false_alarms))
        return bool(share >= max(0.4, expected + 0.25))

    def _guilty(self, core: list[int], features: list[int], is_joint: bool) -> list[str]:
        """The column that differs most between the outcomes by itself; if none does, all of them.

        An innocent partner, such as the sum lent beside the sum repaid, is alike in both. Where
        the core works only jointly, columns that differ nearly as much are guilty too.
        """
        probes = sorted((self._probes[k] for k in core), key=lambda probe: -probe.auc)
        names = list(dict.fromkeys(name for probe in probes for name in probe.feature.columns))
        if answered := [name for name in names if name in self._blamed]:
            return answered
        first, *others = probes
        rivals = [p for p in others if p.auc - 0.5 > (first.auc - 0.5) / 2] if is_joint else []
        if not first.is_telling:
            return [name for name in names if name not in self._cleared] or names
        return [self._later(probe, features) for probe in (first, *rivals)]

    def _later(self, probe: Probe, features: list[int]) -> str:
        """Of a gap's two dates, the one that the witness misses more; or else the later."""
        if len(probe.feature.columns) == 1:
            return probe.feature.columns[0]

        def auc_without(name: str) -> float:
            rest = set(features) & set(self.features_without([name]))
            return round(self._witness.ask(list(rest)).auc, 2)

        return min(reversed(probe.feature.columns), key=auc_without)

    def _reason(self, core: list[int], auc: float) -> str:
        names = [f"'{self._probes[k].feature.name}'" for k in core]
        if len(names) == 1:
            return f"Alone, {names[0]} reaches an AUC of {auc:.2f}."
        together = f"{', '.join(names[:-1])} and {names[-1]}"
        return f"Together, {together} give the outcome away (AUC {auc:.2f})."


def _related(one: Probe, other: Probe) -> float:
    if one.feature.labels or other.feature.labels:
        return 0.0
    first, second = one.ranks_within_outcome, other.ranks_within_outcome
    return float(abs(first @ second) / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-12))
