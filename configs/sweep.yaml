# Chunk size by retriever. It needs the `models` extra, and downloads a model of 90 MB.
#   ragbench sweep configs/sweep.yaml
name: tuning
corpus: ../fixtures/corpus
cases: ../fixtures/cases.jsonl
retrieval:
  chunker: {type: markdown}
  retriever: {type: dense, model: sentence-transformers/all-MiniLM-L6-v2}
sweep:
  retrieval.chunker.size: [250, 500, 1000]
  retrieval.retriever.type: [bm25, dense, hybrid]    # `model` reaches dense, and the dense half of hybrid
# The generator is to read about 1,500 characters, so every setting is ranked within that many.
rank_by: recall@1500chars
