"""How jobs get a process, and how `desip run` starts and follows them."""
