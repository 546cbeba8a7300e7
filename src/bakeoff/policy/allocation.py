"""Giving each row one action or none, for the largest gain within the limits.

The linear programme is solved on cells of similar rows. Its prices then part the rows of a cell
that would choose differently, until no row would: Park and Klabjan's (2016) aggregation. The last
few rows, which the programme would cut into fractions, are settled by a search.

A choice is 0 for no action, and from 1 for the actions in their order.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, sparse

BANDS = 16  # for each doubling of the gain, to begin with
MOST_ROUNDS = 60  # a million rows take about ten
EXACT, ROUGH = 1e-6, 2e-3  # how far below its bound the gain of the cells may stay
SWAPS = 150  # rows that the last step may move
BEAM, UNSURE = 400, 0.1  # the plans that it keeps, and what it takes off the worth of their room


class Limit(NamedTuple):
    name: str
    most: float
    use: np.ndarray  # by each action, and by each row where that differs: actions by 1 or rows


@dataclass(frozen=True)
class Allocation:
    choice: np.ndarray
    prices: dict[str, float]  # by limit: what one more unit of it would earn


@dataclass(frozen=True)
class _Batch:
    """Rows in the order of their lots, which settles every tie."""

    gain: np.ndarray  # actions by rows; -inf where the row cannot have that action
    limits: list[Limit]
    weights: np.ndarray
    spared: np.ndarray

    @cached_property
    def counted(self) -> np.ndarray:
        return self.weights * ~self.spared

    def take(self, rows: np.ndarray) -> "_Batch":
        limits = [
            each._replace(use=each.use[:, rows]) if each.use.shape[1] > 1 else each
            for each in self.limits
        ]
        return _Batch(self.gain[:, rows], limits, self.weights[rows], self.spared[rows])

    def net(self, prices: np.ndarray) -> np.ndarray:
        """Each gain, less the price of what it uses up."""
        return self.gain - sum(p * each.use for p, each in zip(prices, self.limits, strict=True))

    def room(self, choice: np.ndarray) -> np.ndarray:
        return np.array([each.most - self.counted @ pick(each.use, choice) for each in self.limits])


def pick(values: np.ndarray, choice: np.ndarray) -> np.ndarray:
    """Each row's value under its choice, and 0 under none. `values` are actions by rows."""
    values, choice = np.atleast_2d(values), choice.astype(np.intp, copy=False)
    if values.shape[1] == 1:
        return np.append(0.0, values)[choice]
    own = values[0] if len(values) == 1 else values[choice - 1, np.arange(len(choice))]
    return np.where(choice > 0, own, 0.0)


def best_of(gain: np.ndarray, floor: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Each row's choice with the largest gain above `floor`, and that gain."""
    choice, best = np.zeros(gain.shape[1], dtype=np.int8), np.full(gain.shape[1], floor)
    for number, own in enumerate(gain, start=1):  # much quicker than an argmax down the columns
        np.maximum(choice, (own > best) * np.int8(number), out=choice)
        np.fmax(best, own, out=best)
    return choice.astype(np.intp), best


def best_first(gain: np.ndarray, lots: np.ndarray | None = None) -> np.ndarray:
    """Row positions by falling gain. Ties go by lot, since a file may be sorted by its outcome."""
    return np.lexsort((_or_drawn(lots, len(gain)), -gain))


def allocate(
    gain: np.ndarray,
    limits: list[Limit],
    weights: np.ndarray,
    lots: np.ndarray | None = None,
    spared: np.ndarray | None = None,
    *,
    rough: bool = False,
) -> Allocation:
    """`gain` is actions by rows, and -inf where an action is not open to a row.

    A row uses up as much as its weight. One that is `spared` uses up nothing, and gets the choice
    that a row like it does. `rough` will do for comparing models, and is quicker.
    """
    spared = np.zeros(len(weights), dtype=bool) if spared is None else spared
    batch, (choice, best) = _Batch(gain, limits, weights, spared), best_of(gain, -np.inf)
    prices = np.zeros(len(limits))
    if (batch.room(choice) < 0).any():
        if len(gain) == 1 and all(each.use.size == 1 for each in limits):
            # Where every action uses up the same, the best list is the top of the ranking.
            prices = _cut(batch, choice, best_first(best, lots))
        else:
            rows = np.flatnonzero(best > 0)
            rows = rows[np.argsort(_or_drawn(lots, len(best))[rows])]
            choice[:] = 0
            if len(rows):
                choice[rows], prices = _share_out(batch.take(rows), rough)
    return Allocation(choice, {e.name: float(p) for e, p in zip(limits, prices, strict=True)})


def within(limits: list[Limit], choice: np.ndarray) -> np.ndarray:
    """Which of these choices still fit, when they are granted in their order."""
    fits = np.ones(len(choice), dtype=bool)
    for limit in limits:
        need = pick(limit.use, choice * fits)
        fits &= (np.cumsum(need) <= limit.most) | (need == 0)
    return fits


def _or_drawn(lots: np.ndarray | None, rows: int) -> np.ndarray:
    return np.random.default_rng(0).random(rows) if lots is None else lots


def _cut(batch: _Batch, choice: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Take the action from the rows that come after a limit is full. Returns the prices."""
    prices, order = np.zeros(len(batch.limits)), order[choice[order] > 0]
    for k, limit in enumerate(batch.limits):
        need = (batch.weights * pick(limit.use, choice))[order]
        spared_need = need * batch.spared[order]
        late = order[(np.cumsum(need - spared_need) + spared_need > limit.most) & (need > 0)]
        if len(late):
            first = late[0]
            gain, use = (pick(each, choice)[first] for each in (batch.gain, limit.use))
            prices[:], prices[k] = 0, max(gain, 0) / use
            choice[late] = 0
    return prices


def _share_out(batch: _Batch, rough: bool) -> tuple[np.ndarray, np.ndarray]:
    cell, options = _first_cells(batch.gain), len(batch.gain) + 1
    for round_ in range(MOST_ROUNDS):
        shares, prices, value = _solve(batch, cell)
        wanted, surplus = best_of(batch.net(prices))
        bound = batch.counted @ surplus + prices @ [each.most for each in batch.limits]
        if bound - value <= (ROUGH if rough else EXACT) * bound or round_ == MOST_ROUNDS - 1:
            break
        parts = cell * options + wanted
        cell = (np.cumsum(np.bincount(parts) > 0) - 1)[parts]

    choice = _deal(shares, cell, batch)
    # A spared row had no say in its cell's shares, so it follows them only as far as a tie goes.
    is_odd = batch.spared & (pick(batch.net(prices), choice) < surplus - EXACT * batch.gain.max())
    choice[is_odd] = wanted[is_odd]
    if (batch.room(choice) < 0).any():
        _cut(batch, choice, np.argsort(-pick(batch.net(prices), choice), kind="stable"))
    if rough or batch.counted @ pick(batch.gain, choice) >= (1 - 10 * EXACT) * bound:
        return choice, prices
    return _settle(batch, choice, prices), prices


def _first_cells(gain: np.ndarray) -> np.ndarray:
    """Bands of the best gain. The rows of a cell are all open to the same actions."""
    best = gain.max(axis=0)
    cell = (BANDS * np.log2(np.maximum(best, best.mean() / 100))).astype(np.intp)
    for own in gain:
        cell = 2 * cell + (own > 0)
    return pd.factorize(cell)[0]


def _solve(batch: _Batch, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The share of each cell that gets each action, the limits' prices, and the gain."""
    counted = batch.counted
    sizes = np.bincount(cell, counted)

    def totals(values: np.ndarray) -> np.ndarray:
        if values.shape[1] < len(cell):  # the same in every row
            return (values * sizes).ravel()
        return np.concatenate([np.bincount(cell, counted * np.fmax(own, 0)) for own in values])

    gain, use = totals(batch.gain), np.array([totals(each.use) for each in batch.limits])
    # The solver's tolerances are absolute, so all is put in units of a typical row.
    unit = gain.sum() / max(sizes.sum(), 1) / len(batch.gain) or 1
    units = np.maximum(use.sum(axis=1), 1e-300) / max(sizes.sum(), 1)
    one_each = sparse.hstack([sparse.eye_array(len(sizes))] * len(batch.gain))
    most = np.array([each.most for each in batch.limits])
    found = optimize.linprog(
        -gain / unit,
        A_ub=sparse.vstack([use / units[:, None], one_each]),
        b_ub=np.append(np.minimum(most, use.sum(axis=1) + units) / units, np.ones(len(sizes))),
        bounds=np.column_stack([np.zeros(len(gain)), gain > 0]),
        options={"presolve": False},
    )
    shares, prices = found.x, -found.ineqlin.marginals[: len(most)] * unit / units
    return shares.reshape(len(batch.gain), -1), np.maximum(prices, 0), float(gain @ shares)


def _deal(shares: np.ndarray, cell: np.ndarray, batch: _Batch) -> np.ndarray:
    """Whole rows from shares of cells. What does not make up a whole row is left out."""
    choice = best_of(shares, 1 - 1e-9)[0][cell]
    for k in np.flatnonzero((shares.max(axis=0) > 0) & (shares.max(axis=0) <= 1 - 1e-9)):
        rows = np.flatnonzero(cell == k)
        size = batch.counted[rows].sum()
        for number, share in enumerate(shares[:, k], start=1):
            reached = np.cumsum(batch.counted[rows]) + (batch.weights * batch.spared)[rows]
            fits = reached <= share * size + 1e-6
            choice[rows[fits]], rows = number, rows[~fits]
    return choice


def _settle(batch: _Batch, choice: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Spend what rounding left over: a beam search through the rows nearest to another choice."""
    rows = _nearest_to_changing(batch, choice, prices)
    plans, gains, room = choice[None, rows].astype(np.int8), np.zeros(1), batch.room(choice)[None]
    best, most = plans[0], 1e-9 * batch.gain.max()
    few, options = batch.take(rows), np.arange(len(batch.gain) + 1)
    for k, now in enumerate(choice[rows]):
        row = few.take(np.array([k]))
        gain = row.weights * np.append(0, row.gain)
        use = row.weights * np.array([np.append(0, each.use) for each in row.limits]).T
        open_ = options[gain >= 0]
        gains = np.add.outer(gain[open_] - gain[now], gains).ravel()
        room = (room - (use[open_] - use[now])[:, None]).reshape(len(gains), -1)
        plans = np.tile(plans, (len(open_), 1))
        plans[:, k] = np.repeat(open_, len(plans) // len(open_))
        allowed = np.where((room >= 0).all(axis=1), gains, -np.inf)
        if allowed.max() > most:
            best, most = plans[allowed.argmax()], allowed.max()
        # Room is worth its price only if later rows use it up, which is less sure the more it is.
        order = np.argsort(-(gains + (room - UNSURE * np.abs(room)) @ prices), kind="stable")
        kept = order[~pd.DataFrame(room[order].round(6)).duplicated().to_numpy()][:BEAM]
        plans, gains, room = plans[kept], gains[kept], room[kept]
    settled = choice.copy()
    settled[rows] = best
    return settled if (batch.room(settled) >= 0).all() else choice


def _nearest_to_changing(batch: _Batch, choice: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """For each pair of choices, the rows that would lose least by going from one to the other."""
    net = np.vstack([np.zeros(len(choice)), batch.net(prices)])
    count, place = max(SWAPS // (len(net) * (len(net) - 1)), 2), dict[int, int]()
    for own in range(len(net)):
        rows = np.flatnonzero((choice == own) & ~batch.spared)
        if not len(rows):
            continue
        for other in sorted({*range(len(net))} - {own}):
            loss = net[own, rows] - net[other, rows]
            near = np.flatnonzero((loss <= np.sort(loss)[:count][-1]) & np.isfinite(loss))
            for rank, row in enumerate(rows[near[np.argsort(loss[near], kind="stable")[:count]]]):
                place[row] = min(place.get(row, rank), rank)
    return np.array(sorted(place, key=lambda row: (place[row], row)), dtype=np.intp)
