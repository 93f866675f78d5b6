"""Exact nearest neighbours, with ties going to the lower index.

Rows are split into leaves as in a k-d tree. A leaf's box rules it in or out, 16-bit integers
screen its rows, and only those that pass are measured. Both steps err on the side of passing.
"""
