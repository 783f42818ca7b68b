# The default method on four data sets with graded gold, with each part's ρ beside the blend's.
# Add --set change.embedding.model=large, or a folder, to measure with another model.
change:
  datasets:
    dwug_en: data:dwug_en
    dwug_de: data:dwug_de
    semeval_english: data:semeval_english
    semeval_latin: data:semeval_latin
  controls: 0  # ρ does not depend on them.
