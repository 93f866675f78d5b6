"""Train members and collect their outputs."""
