"""The pairs track's plan, jobs and results."""
