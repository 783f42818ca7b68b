# Does FGM help the bi-encoder, and at what rate? A search on a small encoder, in about twenty minutes of one CPU core.
extends: bi

pairs:
  augment: [data:wic/train/train.data.txt]
  trials: 3
  prune_after: null
  variants:
    bi: {fgm_epsilon: 0}
    fgm: {architecture: bi}
  settings:
    encoder: sentence-transformers/all-MiniLM-L6-v2
    max_length: 48
    epochs: 1
    evaluations_per_epoch: 2
    group_by_length: false
    dropout: 0
  search:
    lr_encoder: {low: 3.0e-5, high: 3.0e-4, log: true}
