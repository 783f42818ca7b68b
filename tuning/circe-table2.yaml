# CIRCE on its six data sets (Pömsl and Lyapin 2020, Table 2), with the settings of section 5. Meant for a GPU.
# The paper states neither SGNS's epochs nor the classifier's batch size, so those are raysem's defaults.
change:
  method: circe
  datasets:
    de-durel: {path: "data:durel", group: development, encoder: google-bert/bert-base-german-cased}
    de-surel: {path: "data:surel", group: development, encoder: google-bert/bert-base-german-cased}
    en-semeval: {path: "data:semeval_english", group: submission, form: lemma}
    de-semeval: {path: "data:semeval_german", group: submission, form: lemma}
    ln-semeval: {path: "data:semeval_latin", group: submission, form: lemma}
    sw-semeval: {path: "data:semeval_swedish", group: submission, form: lemma}
  min_count: 1
  max_usages: null
  sgns: {dimensions: 300, window: 10, negative: 1, frequency_filter: auto}
  classifier:
    encoder: google-bert/bert-base-multilingual-cased
    epochs: 1
    lr_encoder: 4.0e-5
    warmup: 0.05
    group_by_length: false
    mask: true
    max_sentences: null
  theta: {trials: 0}  # The heuristic alone.

paper:
  title: CIRCE, Table 2
  figures:
    de-durel: {rho_sgns: 0.7263, rho_heuristic: 0.8018, rho_time_classifier: 0.4157}
    de-surel: {rho_sgns: 0.5802, rho_heuristic: 0.7251, rho_time_classifier: 0.7089}
    en-semeval: {rho_sgns: 0.4221, rho_heuristic: 0.2465, rho_time_classifier: 0.0816}
    de-semeval: {rho_sgns: 0.7253, rho_heuristic: 0.7253, rho_time_classifier: 0.2075}
    ln-semeval: {rho_sgns: 0.4124, rho_heuristic: 0.4637, rho_time_classifier: 0.4439}
    sw-semeval: {rho_sgns: 0.5467, rho_heuristic: 0.5467, rho_time_classifier: 0.0416}
    mean of submission: {rho_sgns: 0.527, rho_heuristic: 0.495, rho_time_classifier: 0.194}
