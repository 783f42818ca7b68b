# The TempoWiC paper's claims, by five folds over its 19 labelled words.
# Every variant is compared with base. They start from small, so that one epoch is enough.
extends: tempowic

pairs:
  train: [data:tempowic/train.data.jl, data:tempowic/validation.data.jl]
  augment: []
  report: null
  folds: 5
  trials: 1
  search: {}
  variants:
    base: {}
    fgm: {architecture: base, fgm_epsilon: 1}
    s_gate: {}
    j_gate: {}
  settings:
    encoder: small
    frozen_layers: 7
    adapter_rank: 32
    precision: int8
    max_length: 64
    batch_size: 16
    epochs: 1
    evaluations_per_epoch: 1
    dropout: 0
    expert_size: 128
    fgm_epsilon: 0
    lr_encoder: 4.0e-4
    lr_experts: 3.0e-4
