# A served model answers, and another judges. Put in your own endpoints and model names.
# This counts the calls and tokens, and sends nothing:
#   ragbench run configs/model-and-judge.yaml --dry-run
name: model-and-judge
corpus: ../fixtures/corpus
cases: ../fixtures/cases.jsonl
retrieval:
  chunker: {type: markdown, size: 500}
  k: 3
generation:
  generator: {type: openai, base_url: "http://localhost:8000/v1", model: my-model}
  controls: [closed_book]
judge:
  type: openai
  base_url: "http://localhost:8001/v1"
  model: my-judge
  concurrency: 16
  # api_key_env: JUDGE_API_KEY       # the variable that holds the key, never the key itself
