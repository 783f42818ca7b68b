# Trains the model of `best` further, on the tweets alone. Three of their training words choose the evaluation.
# Name that model: --set pairs.settings.encoder=mlruns/sweeps/best/results/model
extends: best

pairs:
  senses: []
  augment: []
  select: null
  held_out: 0.2
  settings:
    epochs: 2
    evaluations_per_epoch: 2
    lr_encoder: 2.0e-4
    lr_experts: 2.0e-4
