"""A model to take away: `desip fit` trains and saves it, and `desip predict` applies it."""
