"""The NIR optimiser, one pass to a file.

`pipeline` has their order, and `tuning` their thresholds.
"""
