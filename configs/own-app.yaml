# Your own retriever and generator, from own_app.py beside this file, held to assertions of your own.
#   ragbench run configs/own-app.yaml --set generation.generator.params.paragraphs=2
name: own-app
corpus: ../fixtures/corpus
cases: ../fixtures/cases.jsonl
retrieval:
  retriever: {type: python, call: "own_app:search"}
  k: 3
generation:
  generator: {type: python, call: "own_app:answer", params: {paragraphs: 1}}
citations: {required: true}
assert:
  - {type: not-icontains, value: as an AI}
