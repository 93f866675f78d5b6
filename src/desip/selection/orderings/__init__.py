"""Orderings rank the members of a pool, for a batch of problems at once.

Each takes `outputs`, problems x rows x members (x classes), and `targets`, problems x rows. It
returns problems x members, best first, and ties go to the lower index. Static pruning is one
problem that holds all rows; the DESIP archive is a problem per row.
"""
