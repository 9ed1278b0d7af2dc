"""Limits far above real use, so that a damaged or hostile file is refused before it fills the memory."""

from fdkeras.errors import ContentError, FdkerasError

MOST_CHANNELS = 1024
MOST_VALUES = 2**30  # In a file that is read whole.
MOST_BYTES = 2**33  # Of such a file.
DEEPEST_NESTING = 32
LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 1, 10_000_000
_REMEDY = "Split it, or save it as WAV, FLAC, CSV, NPY or TDMS, which `predict` reads a block at a time."


def check_channels(count: int) -> None:
    if count > MOST_CHANNELS:
        raise ContentError(
            f"it has {count} channels, and the limit is {MOST_CHANNELS}. Save a column for each sensor."
        )


def check_values(count: float) -> None:
    if count > MOST_VALUES:
        raise ContentError(f"it holds {count:,.0f} values, and the limit is {MOST_VALUES:,}. {_REMEDY}")


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise ContentError(f"it has {size:,} bytes, and the limit is {MOST_BYTES:,}. {_REMEDY}")


def check_rate(source: str, rate_hz: float) -> None:
    if not LOWEST_RATE_HZ <= rate_hz <= HIGHEST_RATE_HZ:
        raise FdkerasError(
            f"{source}: a rate of {rate_hz:g} Hz is outside the limits, "
            f"{LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ:,} Hz. Correct it."
        )
