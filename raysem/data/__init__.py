"""Records, readers, cleaning, planted change and downloads."""
