# The ensemble on the validation and the test set (Chen et al. 2022, Table 3).
extends: tempowic-paper

pairs:
  test: data:tempowic/test-codalab-10k.data.jl
  variants:
    base: {}
    s_gate: {}
    j_gate: {}

paper:
  title: TempoWiC, Table 3
  figures:
    base: {accuracy: 0.7753, macro_f1: 0.7708}
    s_gate: {accuracy: 0.7929, macro_f1: 0.7925}
    j_gate: {accuracy: 0.7929, macro_f1: 0.7919}
    ensemble: {accuracy: 0.8081, macro_f1: 0.8050}
    ensemble on test: {accuracy: 0.7834, macro_f1: 0.7705}
