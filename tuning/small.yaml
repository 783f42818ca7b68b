# Trains the model `small`, the default of `rank`, as `large` is trained. docs/models.md describes it.
extends: large

pairs:
  definitions: data:wordnet
  settings:
    encoder: sentence-transformers/LaBSE@836121a0533e5664b21c7aacc5d22951f2b8b25b
    layers: 11
    frozen_layers: 3
    sense_tokens: 1600000
    borrowed_senses: 0.3
    unpunctuated: 0.6
    lr_encoder: 6.0e-4
    lr_experts: 6.0e-4
