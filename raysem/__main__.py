"""`python -m raysem`, which is the `raysem` command."""

from raysem.cli.program import main

main()
