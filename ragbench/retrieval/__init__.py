"""Chunkers, retrievers, gold matching and the retrieval measures."""
