"""Adaptive selection, which is in neither paper. `docs/adaptive.md` describes it.

Here a regression output counts as a single class, so one code path serves both tasks.
"""
