"""FAISS indexes that shortlist a segment's vectors for exact comparison.

Text lies far from every image in SigLIP's space, so an index that visits only a query's nearest cells
misses much. These scan everything, at two to four bits a value, in the processor's registers.
"""

import os
import sys
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..codecs import inverse_lengths

GPU_MOST_RESULTS = 2048
_SEARCHES_BEFORE_GPU = 3
"""Copying a segment to the GPU pays only in a process that goes on searching."""


def load_faiss() -> Any:
    """FAISS is slow to import, and most searches never need it."""
    shares_openmp = sys.platform != "linux"
    if shares_openmp:
        # There torch and FAISS each bring an OpenMP, which coexist only if allowed to and one stays idle.
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    import faiss

    if shares_openmp:
        faiss.omp_set_num_threads(1)
    return faiss


def build_index(sample: NDArray[np.int8], pieces: Iterable[NDArray[np.int8]]) -> NDArray[np.uint8]:
    """An index of the codes in `pieces`, as bytes."""
    faiss = load_faiss()
    size = sample.shape[1]
    parts = size // 2 if size > 256 and size % 2 == 0 else size
    index = faiss.IndexPQFastScan(size, parts, 4, faiss.METRIC_INNER_PRODUCT)
    index.pq.cp.niter = 8
    index.pq.cp.max_points_per_centroid = 128
    index.train(_unit(sample))
    for piece in pieces:
        index.add(_unit(piece))
    return faiss.serialize_index(index)


class Shortlist:
    """One segment's index. It is loaded when it is first searched."""

    def __init__(
        self, stored: NDArray[np.uint8], codes: NDArray[np.int8], scales: NDArray[np.float32]
    ) -> None:
        self._stored, self._codes, self._scales = stored, codes, scales
        self._lock = threading.Lock()
        self._on_cpu: Any = None
        self._on_gpu: Any = None
        self._searches = 0

    def search(self, query: NDArray[np.float32], count: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The likeliest rows and their rough similarities. `query` is in the space of the codes."""
        faiss = load_faiss()
        with self._lock:
            self._searches += 1
            if self._searches == _SEARCHES_BEFORE_GPU and faiss.get_num_gpus():
                self._on_gpu = self._build_on_gpu(faiss)
            if self._on_gpu is not None and count <= GPU_MOST_RESULTS:
                return _search(self._on_gpu, query, count)  # A GPU index serves one thread at a time.
            if self._on_cpu is None:
                self._on_cpu = faiss.deserialize_index(self._stored)
        return _search(self._on_cpu, query, count)

    def _build_on_gpu(self, faiss: Any) -> Any:
        """A flat index in half precision, or None if it does not fit."""
        try:
            resources = faiss.StandardGpuResources()
            resources.setTempMemory(64 << 20)
            resources.setPinnedMemory(0)
            config = faiss.GpuIndexFlatConfig()
            config.useFloat16 = True
            index = faiss.GpuIndexFlatIP(resources, self._codes.shape[1], config)
            for start in range(0, len(self._codes), 1 << 16):
                rows = slice(start, start + (1 << 16))
                index.add(self._codes[rows] * self._scales[rows, None])
        except RuntimeError:
            return None
        return index


def _search(
    index: Any, query: NDArray[np.float32], count: int
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    [similarities], [rows] = index.search(query[None], count)
    return rows[rows >= 0], similarities[rows >= 0]


def _unit(codes: NDArray[np.int8]) -> NDArray[np.float32]:
    return codes * inverse_lengths(codes)[:, None]
