"""Does a word mean the same in two texts? The TempoWiC system of Chen et al. (2022)."""
