"""Stages and their keys, the plan of each track, the order of the work, and a runner for one process."""
