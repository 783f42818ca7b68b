# The recipe of `best` on a multilingual encoder. It trains on English pairs alone, and measures change in other languages.
extends: best

pairs:
  settings:
    encoder: FacebookAI/xlm-roberta-large
