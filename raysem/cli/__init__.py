"""The `raysem` command. It parses and prints; each command imports what it needs, so that --help is quick."""
