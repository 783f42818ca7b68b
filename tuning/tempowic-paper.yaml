# The settings of Chen et al. (2022, section 4.1), which the tempowic-table presets extend. Meant for a GPU.
# As in the paper, epochs are chosen on the validation set that is reported, so the scores are optimistic.
# The paper states neither its number of epochs nor the width of its GloVe vectors.
pairs:
  train: data:tempowic/train.data.jl
  augment: data:wic/train/train.data.txt
  select: data:tempowic/validation.data.jl
  report: data:tempowic/validation.data.jl
  vectors: data:glove/glove.twitter.27B.200d.txt
  tagger: data:nltk_data
  search: {}
  trials: 1  # With nothing to search, each further trial is another seed, and the table shows their mean.
  settings:
    encoder: microsoft/deberta-large
    max_length: 256
    batch_size: 8
    group_by_length: false
    epochs: 10
    lr_encoder: 1.0e-6
    lr_experts: 1.0e-4
    warmup: 0.1
    fgm_epsilon: 1.0
    pooling: first_last
    mlp_size: 256
    experts: [pos, word]  # Each as wide as the encoder in each direction: 1024 for DeBERTa-large.
