# The TempoWiC system with both experts, searched over ε and the two learning rates. Meant for a GPU.
# It downloads TempoWiC, WiC, Twitter GloVe and NLTK's tagger when it first needs them.
# Trials are chosen on a fifth of the training words, and the validation set is only reported on.
pairs:
  train: data:tempowic/train.data.jl
  augment: data:wic/train/train.data.txt
  report: data:tempowic/validation.data.jl
  vectors: data:glove/glove.twitter.27B.200d.txt
  tagger: data:nltk_data
  trials: 12
  prune_after: 3  # A large encoder at a low rate is slow to start learning.
  settings:
    encoder: FacebookAI/roberta-base
    experts: [pos, word]
    epochs: 3
  search:
    fgm_epsilon: {low: 0.05, high: 2.0, log: true}
    lr_encoder: {low: 3.0e-6, high: 6.0e-5, log: true}
    lr_experts: {low: 3.0e-5, high: 1.0e-3, log: true}
