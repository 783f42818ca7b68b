# A search over SGNS, the layer and the weights. It chooses on half of the Latin and German words, and reports the others.
change:
  datasets:
    semeval_latin: data:semeval_latin
    dwug_de: data:dwug_de
  controls: 0
  max_usages: 30
  trials: 30
  search:
    sgns.window: {choices: [2, 5, 10]}
    embedding.layers: {choices: [8, 11]}
    weights.sgns: {low: 0.1, high: 8}
    weights.centred_prt: {low: 0.1, high: 8}
