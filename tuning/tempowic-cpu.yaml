# The three variants and their ensemble on roberta-base, cut down to under an hour of one CPU core:
# ten layers with four frozen, 64 tokens, one epoch, no FGM and no search.
extends: tempowic

pairs:
  trials: 1
  search: {}
  settings:
    layers: 10
    frozen_layers: 4
    max_length: 64
    batch_size: 16
    epochs: 1
    evaluations_per_epoch: 3
    expert_size: 128
    fgm_epsilon: 0
    lr_encoder: 4.0e-5
    lr_experts: 2.0e-4
