# CIRCE's Tables 2 and 3 from the authors' own two rankings, with nothing to train.
change:
  method: circe
  datasets:  # The accuracies are those of Table 3.
    de-durel: {path: "data:circe_predictions/de-durel", accuracy: 0.59, group: development}
    de-surel: {path: "data:circe_predictions/de-surel", accuracy: 0.95, group: development}
    en-semeval: {path: "data:circe_predictions/en-semeval", accuracy: 0.82, group: submission}
    de-semeval: {path: "data:circe_predictions/de-semeval", accuracy: 0.5, group: submission}
    ln-semeval: {path: "data:circe_predictions/ln-semeval", accuracy: 0.73, group: submission}
    sw-semeval: {path: "data:circe_predictions/sw-semeval", accuracy: 0.5, group: submission}
  theta: {trials: 30, oracle: true}

paper:
  title: CIRCE, Tables 2 and 3
  figures:
    de-durel: {rho_sgns: 0.7263, rho_heuristic: 0.8018, rho_time_classifier: 0.4157, rho_oracle: 0.8772}
    de-surel: {rho_sgns: 0.5802, rho_heuristic: 0.7251, rho_time_classifier: 0.7089, rho_oracle: 0.7264}
    en-semeval: {rho_sgns: 0.4221, rho_heuristic: 0.2465, rho_time_classifier: 0.0816, rho_oracle: 0.4274}
    de-semeval: {rho_sgns: 0.7253, rho_heuristic: 0.7253, rho_time_classifier: 0.2075, rho_oracle: 0.7345}
    ln-semeval: {rho_sgns: 0.4124, rho_heuristic: 0.4637, rho_time_classifier: 0.4439, rho_oracle: 0.4986}
    sw-semeval: {rho_sgns: 0.5467, rho_heuristic: 0.5467, rho_time_classifier: 0.0416, rho_oracle: 0.5726}
