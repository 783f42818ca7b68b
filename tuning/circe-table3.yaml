# The heuristic θ against the best one (Pömsl and Lyapin 2020, Table 3). After circe-table2, every stage is cached.
extends: circe-table2

change:
  theta: {trials: 30, oracle: true}  # Searched on the reported gold, as in the paper.

paper:
  title: CIRCE, Table 3
  figures:
    de-durel: {classifier_accuracy: 0.59, theta_heuristic: 0.18, theta_oracle: 0.34, rho_heuristic: 0.8018, rho_oracle: 0.8772}
    de-surel: {classifier_accuracy: 0.95, theta_heuristic: 0.9, theta_oracle: 0.92, rho_heuristic: 0.7251, rho_oracle: 0.7264}
    en-semeval: {classifier_accuracy: 0.82, theta_heuristic: 0.64, theta_oracle: 0.08, rho_heuristic: 0.2465, rho_oracle: 0.4274}
    de-semeval: {classifier_accuracy: 0.5, theta_heuristic: 0, theta_oracle: 0.08, rho_heuristic: 0.7253, rho_oracle: 0.7345}
    ln-semeval: {classifier_accuracy: 0.73, theta_heuristic: 0.46, theta_oracle: 0.74, rho_heuristic: 0.4637, rho_oracle: 0.4986}
    sw-semeval: {classifier_accuracy: 0.5, theta_heuristic: 0, theta_oracle: 0.16, rho_heuristic: 0.5467, rho_oracle: 0.5726}
