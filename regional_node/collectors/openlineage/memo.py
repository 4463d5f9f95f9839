"""Most runs repeat the last one's facets byte for byte, so what was made of them is kept."""

import random
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from lineage_mesh.model.facts import digest, encode
from regional_node.collectors.collected import Remark

T = TypeVar("T")
_LIMIT_BYTES = 96 << 20
_ENTRY_BYTES = 650  # what Python's objects add to a value's encoded size


class Memo(Generic[T]):
    """Thread-safe. When full it forgets at random: jobs run in turn, so the oldest is the next needed."""

    def __init__(self, limit_bytes: int = _LIMIT_BYTES) -> None:
        self._values: dict[bytes, T] = {}
        self._keys: list[bytes] = []
        self._room = limit_bytes
        self._lock = threading.Lock()

    def get(self, inputs: object, remarks: list[Remark], make: Callable[[], T]) -> T:
        """`inputs` is all that `make` depends on. A result that came with remarks is not kept."""
        key = digest(encode(inputs))
        try:
            return self._values[key]
        except KeyError:
            count = len(remarks)
        value = make()
        if len(remarks) == count:
            self._keep(key, value)
        return value

    def _keep(self, key: bytes, value: T) -> None:
        keys = self._keys
        with self._lock:
            if key not in self._values:
                self._values[key] = value
                keys.append(key)
                self._room -= _size(value)
            while self._room < 0:
                index = random.randrange(len(keys))
                keys[index], keys[-1] = keys[-1], keys[index]
                self._room += _size(self._values.pop(keys.pop()))


def _size(value: object) -> int:
    return len(encode(value)) + _ENTRY_BYTES
