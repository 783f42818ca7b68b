# Each gate with POS, GloVe or both (Chen et al. 2022, Table 2).
extends: tempowic-paper

pairs:
  variants:
    base: {}
    s_gate: {}
    s_gate-pos: {architecture: s_gate, experts: [pos]}
    s_gate-glove: {architecture: s_gate, experts: [word]}
    j_gate: {}
    j_gate-pos: {architecture: j_gate, experts: [pos]}
    j_gate-glove: {architecture: j_gate, experts: [word]}
  ensemble: [base, s_gate, j_gate]

paper:
  title: TempoWiC, Table 2
  figures:
    base: {accuracy: 0.7753, macro_f1: 0.7708}
    s_gate: {accuracy: 0.7929, macro_f1: 0.7925}
    s_gate-pos: {accuracy: 0.7826, macro_f1: 0.7720}
    s_gate-glove: {accuracy: 0.7819, macro_f1: 0.7718}
    j_gate: {accuracy: 0.7929, macro_f1: 0.7919}
    j_gate-pos: {accuracy: 0.7862, macro_f1: 0.7831}
    j_gate-glove: {accuracy: 0.7755, macro_f1: 0.7712}
