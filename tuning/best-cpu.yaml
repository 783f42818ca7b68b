# `bi`, cut down to about 45 minutes of one CPU core: one short trial of a base-size encoder.
extends: bi

pairs:
  trials: 1
  search: {}
  settings:
    encoder: FacebookAI/roberta-base
    layers: 10
    frozen_layers: 4
    max_length: 48
    epochs: 1
    group_by_length: false
    dropout: 0
    fgm_epsilon: 0
    lr_encoder: 5.0e-5
