# How the target's tokens are pooled (Chen et al. 2022, Table 4).
extends: tempowic-paper

pairs:
  variants:
    first: {pooling: first}
    mean: {pooling: mean}
    first_last: {}
  ensemble: [first_last]

paper:
  title: TempoWiC, Table 4
  figures:
    first: {accuracy: 0.7560, macro_f1: 0.7449}
    mean: {accuracy: 0.7494, macro_f1: 0.7446}
    first_last: {accuracy: 0.7753, macro_f1: 0.7708}
