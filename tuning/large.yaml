# Trains the model `large`, on data that is free for any use. docs/models.md describes it.
pairs:
  senses: [data:semcor, data:wordnet]
  held_out: 0.04  # These lemmas calibrate the probabilities.
  report: data:mcl_wic_en/test.en-en.data  # Only scored: it is not free for every use, and changes no weight.
  variants:
    bi: {}
  trials: 1
  search: {}
  settings:
    encoder: FacebookAI/xlm-roberta-large@c23d21b0620b635a76227c604d44e43a9f0ee389
    layers: 20
    frozen_layers: 8
    adapter_rank: 32
    vector_size: 256
    precision: int8
    max_length: 48
    sense_tokens: 1300000
    epochs: 1
    evaluations_per_epoch: 1
    lr_encoder: 5.0e-4
    lr_experts: 5.0e-4
    warmup: 0.04
    margin: 0.6
    dropout: 0
    fgm_epsilon: 0
    clean: false
