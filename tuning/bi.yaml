# A search over a bi-encoder whose every weight is trained, on all the English pairs. It is set for a GPU.
# Its results/model serves both `predict` and `rank --model`.
pairs:
  train: data:tempowic/train.data.jl
  augment: [data:wic/train/train.data.txt, data:mcl_wic_en/training.en-en.data]
  # TempoWiC has too few words to spare some. These 500 words are in no training pair, and their labels are balanced.
  select: data:mcl_wic_en/dev.en-en.data
  report: data:tempowic/validation.data.jl
  variants:
    bi: {}
  trials: 8
  prune_after: 3
  settings:
    encoder: FacebookAI/roberta-large
    max_length: 96
    batch_size: 16
    epochs: 3
    evaluations_per_epoch: 1
  search:
    fgm_epsilon: {low: 0.05, high: 1, log: true}
    lr_encoder: {low: 5.0e-6, high: 3.0e-5, log: true}
