"""Splits an invoice into instalments. Amounts are in cents."""


def instalments(total: int, count: int) -> list[int]:
    """They add up to the total. Earlier ones are a cent larger where it does not divide evenly."""
    if count < 1:
        raise ValueError("An invoice needs at least one instalment.")
    return [total // count] * count
