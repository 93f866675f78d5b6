"""From a config to jobs, and the code that each job runs."""
