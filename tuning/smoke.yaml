# The demo, as small as it can be while it still touches every part. Its scores mean nothing.
extends: demo

sotu:
  train_words: 2
  select_words: 3
  report_words: 3
  pairs_per_word: 8
  real_words: 3
  every: 4

pairs:
  trials: 1
  settings: {layers: 1, frozen_layers: 0, max_length: 32, expert_size: 8, mlp_size: 16}

change:
  datasets:
    eras: null
  max_usages: 5
  sgns: {dimensions: 16, epochs: 1}
  classifier: {layers: 1, frozen_layers: 0, max_sentences: 40}
  theta: {trials: 4}
