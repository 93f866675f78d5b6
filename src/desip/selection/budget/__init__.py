"""Hold any method to a budget. `docs/budget.md` describes how."""
