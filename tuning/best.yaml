# A model of English pairs: the sense training of `large` on roberta-large, and then all the English pairs.
# WiC and MCL-WiC are for non-commercial use, so this model does not come with raysem.
extends: large

pairs:
  train: data:tempowic/train.data.jl
  augment: [data:wic/train/train.data.txt, data:mcl_wic_en/training.en-en.data]
  # TempoWiC has too few words to spare some. These 500 words are in no training pair, and their labels are balanced.
  select: data:mcl_wic_en/dev.en-en.data
  report: data:tempowic/validation.data.jl
  settings:
    encoder: FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59
    frozen_layers: 10
    max_length: 64
    sense_tokens: 300000
    pairs_last: true
    batch_size: 16
    group_by_length: false
    lr_encoder: 4.0e-4
    clean: true
