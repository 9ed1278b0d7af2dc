"""The `fdkeras` command. Each command's file has `define(values)` and `run(values, files)`.

They import the rest of the package inside `run`, so that help and mistakes in flags answer at once.
"""
