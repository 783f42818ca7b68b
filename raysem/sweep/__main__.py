"""`python -m raysem.sweep`, which is `raysem sweep`."""

from raysem.cli import main

main("sweep")
