"""Nearest vectors by inner product, over FAISS: exact, HNSW or IVF."""

import math
from collections.abc import Callable
from typing import Any

import faiss
import numpy as np

# FAISS's sums differ in the last bit with the size of the batch, so a few extra candidates are scored again.
_SPARE = 16


def _hnsw(vectors: np.ndarray, m: int, ef_construction: int) -> Any:
    index = faiss.IndexHNSWFlat(vectors.shape[1], m, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction = ef_construction
    # A graph built on several threads can come out differently each time.
    usual = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        index.add(vectors)
    finally:
        faiss.omp_set_num_threads(usual)
    return index


def _ivf(vectors: np.ndarray, nlist: int | None) -> Any:
    lists = nlist or round(math.sqrt(len(vectors)))
    index: Any = faiss.index_factory(vectors.shape[1], f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid = 1  # the measured loss says more than FAISS's warning
    index.train(vectors)
    index.add(vectors)
    return index


_APPROXIMATE: dict[str, Callable[..., Any]] = {"hnsw": _hnsw, "ivf": _ivf}


class VectorIndex:
    """Exact search reads `vectors` in place. An approximate index holds a copy."""

    def __init__(self, vectors: np.ndarray, type: str, **shape: Any) -> None:
        self._vectors = vectors
        self._index: Any = None if type == "exact" else _APPROXIMATE[type](vectors, **shape)

    def search(
        self, queries: np.ndarray, depth: int, breadth: int | None
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Rows and scores for each query, ties by row. `breadth` is efSearch or nprobe; None is exact."""
        if breadth is None:
            wanted = min(depth + _SPARE, len(self._vectors))
            _, found = faiss.knn(queries, self._vectors, wanted, faiss.METRIC_INNER_PRODUCT)
        else:
            if isinstance(self._index, faiss.IndexHNSW):
                self._index.hnsw.efSearch = max(breadth, depth)
            else:
                self._index.nprobe = breadth
            _, found = self._index.search(queries, min(depth, len(self._vectors)))
        return [
            self._ordered(query, rows[rows >= 0], depth) for query, rows in zip(queries, found, strict=True)
        ]

    def _ordered(self, query: np.ndarray, rows: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
        scores = np.einsum("ij,j", self._vectors[rows], query, dtype=np.float64)
        order = np.lexsort((rows, -scores))[:depth]
        return rows[order], scores[order]


def normalise(vectors: np.ndarray) -> None:
    faiss.normalize_L2(vectors)
