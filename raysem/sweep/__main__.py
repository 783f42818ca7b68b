"""`python -m raysem.sweep`, which is `raysem sweep`."""

from raysem.cli.program import main

main("sweep")
