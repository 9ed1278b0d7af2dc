"""Many runs, in local worker processes or on a Dask cluster."""
