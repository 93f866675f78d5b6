"""Selection by optimised criteria (Löfström, Johansson and Boström)."""
