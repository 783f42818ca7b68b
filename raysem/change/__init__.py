"""Which words changed most between two corpora? CIRCE, by Pömsl and Lyapin (2020)."""
