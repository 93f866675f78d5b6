import os

# Two test processes share the cores already. This must precede NumPy's import.
os.environ["OMP_NUM_THREADS"] = "1"

from hypothesis import settings

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
