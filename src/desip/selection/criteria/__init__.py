"""Selection by optimised criteria (Löfström, Johansson and Boström)."""

MEASURES = ("EA", "BA", "KW", "DI")
COMBINED = ("corr", "med", "top")  # The criteria: the ends and the middle of the Pareto front.
