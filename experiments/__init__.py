"""Scripts that measure fdkeras. Run each from the checkout, as `python -m experiments.NAME --help`."""
