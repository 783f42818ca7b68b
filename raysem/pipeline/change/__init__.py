"""The change track's plan, jobs and results."""
