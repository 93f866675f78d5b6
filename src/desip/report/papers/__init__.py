"""Each paper's tables beside ours, and a verdict on each of its claims."""
