"""Amounts of money as text."""

import math


def money(amount: float, currency: str = "") -> str:
    """Whole units, with cents only where the amount is small: `-USD 1,250`, `€3.40`."""
    digits = (
        f"{abs(amount):,.0f}" if abs(amount) >= 100 or amount % 1 == 0 else f"{abs(amount):.2f}"
    )
    gap = " " if currency[-1:].isalpha() else ""
    return f"{'-' if amount <= -0.005 else ''}{currency}{gap}{digits}"


def rounding_step(low: float, high: float) -> float:
    """The power of ten to which an interval supports its figure: at most a quarter of its width."""
    return 10.0 ** math.floor(math.log10((high - low) / 4)) if high > low else 0.0


def rounded(amount: float, step: float = 0.0) -> float:
    """To the `step`, or with none to two digits. One digit is always kept, so only 0 gives 0."""
    if not amount or not math.isfinite(amount):
        return amount
    size = math.floor(math.log10(abs(amount)))
    return round(amount, -min(round(math.log10(step)), size) if step else 1 - size)
