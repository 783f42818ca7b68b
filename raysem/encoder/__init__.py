"""The transformer: tokens, usage vectors, FGM and the training loop."""
