"""Amounts of money as text."""


def money(amount: float, currency: str = "") -> str:
    """Whole units, with cents only where the amount is small: `-USD 1,250`, `€3.40`."""
    digits = (
        f"{abs(amount):,.0f}" if abs(amount) >= 100 or amount % 1 == 0 else f"{abs(amount):.2f}"
    )
    gap = " " if currency[-1:].isalpha() else ""
    return f"{'-' if amount <= -0.005 else ''}{currency}{gap}{digits}"
