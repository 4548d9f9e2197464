title: spacy-nested
description: Trains and evaluates pipelines for nested entity mentions.

vars:
  gpu_id: -1
  # Holds brat/ and splits/. Whichever is missing is fetched.
  litbank_dir: assets/litbank

directories: [assets, configs, corpus, metrics, training]

workflows:
  train-litbank: [fetch-litbank, convert-litbank, fit-litbank, evaluate-litbank]
  starter: [fetch-litbank, convert-litbank, fit-litbank, evaluate-litbank, bundle-starter]

# No command is ever skipped, because spaCy cannot see that the plugin's code has changed.
commands:
  - name: fetch-litbank
    help: Fetch LitBank and its splits unless they are in place, and verify them
    no_skip: true
    script:
      - >-
        python scripts/fetch.py "${vars.litbank_dir}/brat" https://github.com/dbamman/litbank
        3e50db0ffc033d7ccbb94f4d88f6b99210328ed8 entities/brat
        5466f8a510c34d40001331bfcbff6eea71632848b1f82a1a954e2dffd041c8c1
      - >-
        python scripts/fetch.py "${vars.litbank_dir}/splits"
        https://github.com/dbamman/NAACL2019-literary-entities
        403ddf669824be22464e432791e5242d5d049c2f data/litbank
        bc0605b06b8a7982a73a3d63575718a2aba1a0167c03f6971aa9e872ebab813c

  - name: convert-litbank
    help: Convert LitBank's three splits to DocBins
    no_skip: true
    script:
      - >-
        python -m spacy nested convert "${vars.litbank_dir}/brat" --pretokenized
        --ids "${vars.litbank_dir}/splits/train.ids" -o corpus/litbank/train.spacy
      - >-
        python -m spacy nested convert "${vars.litbank_dir}/brat" --pretokenized
        --ids "${vars.litbank_dir}/splits/dev.ids" -o corpus/litbank/dev.spacy
      - >-
        python -m spacy nested convert "${vars.litbank_dir}/brat" --pretokenized
        --ids "${vars.litbank_dir}/splits/test.ids" -o corpus/litbank/test.spacy

  - name: fit-litbank
    help: Train anchor_region on the train split, choosing the checkpoint on dev
    no_skip: true
    script:
      - >-
        python -m spacy train configs/starter.cfg -o training/litbank --gpu-id ${vars.gpu_id}
        --paths.train corpus/litbank/train.spacy --paths.dev corpus/litbank/dev.spacy

  - name: evaluate-litbank
    help: Score the trained pipeline on whole dev and test documents, from their text alone
    no_skip: true
    script:
      - >-
        python -m spacy evaluate training/litbank/model-best corpus/litbank/dev.spacy
        --spans-key nested --gpu-id ${vars.gpu_id} -o metrics/litbank-dev.json
      - >-
        python -m spacy evaluate training/litbank/model-best corpus/litbank/test.spacy
        --spans-key nested --gpu-id ${vars.gpu_id} -o metrics/litbank-test.json

  - name: bundle-starter
    help: Replace the starter inside the package with the trained pipeline
    no_skip: true
    script:
      - >-
        python scripts/bundle_starter.py training/litbank/model-best metrics/litbank-test.json
        spacy_nested/starter/pipeline
