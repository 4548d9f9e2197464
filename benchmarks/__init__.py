"""Speed and memory, as ratios within one run. `spacy project run benchmark` runs them all."""
