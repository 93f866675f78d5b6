"""Time and memory of everything that a user can call. Sizes are rows x inputs x members."""
