# CIRCE on SemEval's English and Latin with the paper's encoder, cut down for a CPU:
# the classifier sees 2,000 sentences, and MPE 50 usages a period, of 48 tokens at most.
change:
  method: circe
  datasets:
    semeval_english: data:semeval_english
    semeval_latin: data:semeval_latin
  max_usages: 50
  classifier:
    encoder: google-bert/bert-base-multilingual-cased
    mask: true
    max_length: 48
    max_sentences: 2000
