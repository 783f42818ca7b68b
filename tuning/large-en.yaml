# Trains the model `large-en`, as `large` is trained, on an encoder of English alone. docs/models.md describes it.
extends: large

pairs:
  definitions: data:wordnet
  settings:
    encoder: FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59
    frozen_layers: 10
    sense_tokens: 550000
    unpunctuated: 0.6
