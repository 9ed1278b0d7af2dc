"""The speed benchmark: we and each peer take turns at the same work, in one run."""
