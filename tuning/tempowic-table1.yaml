# Encoders, cleaning with augmentation, and FGM (Chen et al. 2022, Table 1).
extends: tempowic-paper

pairs:
  variants:
    timelms-2019-12: {encoder: cardiffnlp/twitter-roberta-base-2019-90m, clean: false, augment: false, fgm_epsilon: 0}
    timelms-2020-03: {encoder: cardiffnlp/twitter-roberta-base-mar2020, clean: false, augment: false, fgm_epsilon: 0}
    timelms-2020-09: {encoder: cardiffnlp/twitter-roberta-base-sep2020, clean: false, augment: false, fgm_epsilon: 0}
    timelms-2020-12: {encoder: cardiffnlp/twitter-roberta-base-dec2020, clean: false, augment: false, fgm_epsilon: 0}
    timelms-2021-03: {encoder: cardiffnlp/twitter-roberta-base-mar2021, clean: false, augment: false, fgm_epsilon: 0}
    timelms-2022-03: {encoder: cardiffnlp/twitter-roberta-base-mar2022, clean: false, augment: false, fgm_epsilon: 0}
    roberta-base: {encoder: FacebookAI/roberta-base, clean: false, augment: false, fgm_epsilon: 0}
    deberta-base: {encoder: microsoft/deberta-base, clean: false, augment: false, fgm_epsilon: 0}
    deberta-large: {clean: false, augment: false, fgm_epsilon: 0}
    augmented: {fgm_epsilon: 0}
    base: {}
  ensemble: [base]

paper:
  title: TempoWiC, Table 1
  figures:
    timelms-2019-12: {accuracy: 0.6717, macro_f1: 0.6334}
    timelms-2020-03: {accuracy: 0.6818, macro_f1: 0.6520}
    timelms-2020-09: {accuracy: 0.6843, macro_f1: 0.6542}
    timelms-2020-12: {accuracy: 0.6818, macro_f1: 0.6520}
    timelms-2021-03: {accuracy: 0.6667, macro_f1: 0.6388}
    timelms-2022-03: {accuracy: 0.6818, macro_f1: 0.6512}
    roberta-base: {accuracy: 0.6162, macro_f1: 0.6030}
    deberta-base: {accuracy: 0.6990, macro_f1: 0.6560}
    deberta-large: {accuracy: 0.7172, macro_f1: 0.7168}
    augmented: {accuracy: 0.7463, macro_f1: 0.7451}
    base: {accuracy: 0.7753, macro_f1: 0.7708}
