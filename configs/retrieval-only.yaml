# Retrieval alone: no generator, so a case passes when its gold reaches the window.
#   ragbench run configs/retrieval-only.yaml
name: retrieval-only
corpus: ../fixtures/corpus
cases: ../fixtures/cases.jsonl
retrieval:
  chunker: {type: recursive, size: 800, overlap: 100}
  retriever: {type: bm25}
  k: 5
  metrics: [recall@1, recall@5, hit@5, mrr, ndcg@10, map]
