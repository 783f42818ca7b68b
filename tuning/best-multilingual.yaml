# The recipe of `bi` on a multilingual encoder. It trains on English pairs alone, and measures change in other languages.
extends: bi

pairs:
  settings:
    encoder: FacebookAI/xlm-roberta-large
