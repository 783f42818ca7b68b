# The three variants and their ensemble on roberta-base, cut down to half an hour of one CPU core: ten layers with seven
# frozen, 64 tokens, one epoch, no FGM and no search. It is set for an encoder that best-cpu has trained (docs/results.md).
extends: tempowic

pairs:
  trials: 1
  search: {}
  settings:
    layers: 10
    frozen_layers: 7
    max_length: 64
    batch_size: 16
    epochs: 1
    evaluations_per_epoch: 2
    dropout: 0
    expert_size: 128
    fgm_epsilon: 0
    lr_encoder: 4.0e-5
    lr_experts: 2.0e-4
