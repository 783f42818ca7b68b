"""People's own text: a reader for each format, spelling, repeats, lemmas, and the index that all later work reads."""
