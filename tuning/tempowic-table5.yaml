# The parts of the matching layer (Chen et al. 2022, Table 5).
extends: tempowic-paper

pairs:
  variants:
    targets: {matching: [targets]}
    targets-cls: {matching: [targets, cls]}
    all: {}
  ensemble: [all]

paper:
  title: TempoWiC, Table 5
  figures:
    targets: {accuracy: 0.7592, macro_f1: 0.7474}
    targets-cls: {accuracy: 0.7715, macro_f1: 0.7645}
    all: {accuracy: 0.7753, macro_f1: 0.7708}
