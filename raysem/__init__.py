"""Find the words whose meaning has changed."""
