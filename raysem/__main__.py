"""`python -m raysem`, which is the `raysem` command."""

from raysem.cli import main

main()
