"""Read a table as people really save it. Where a file is ambiguous, say so and stop."""
