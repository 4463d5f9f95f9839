"""Most runs repeat the last one's facets byte for byte, so what was made of them is kept."""

from collections.abc import Callable
from typing import Generic, TypeVar

from lineage_mesh.model.facts import digest, encode
from regional_node.collectors.collected import Remark

T = TypeVar("T")
_GENERATION_BYTES = 48 << 20


class Memo(Generic[T]):
    """Thread-safe. Holds two generations, and drops the older when the newer is full."""

    def __init__(self) -> None:
        self._newer: dict[bytes, T] = {}
        self._older: dict[bytes, T] = {}
        self._size = 0

    def get(self, inputs: object, remarks: list[Remark], make: Callable[[], T]) -> T:
        """`inputs` is all that `make` depends on. A result that came with remarks is not kept."""
        encoded = encode(inputs)
        key = digest(encoded)
        if key in (newer := self._newer):
            return newer[key]
        count = len(remarks)
        value = older[key] if key in (older := self._older) else make()
        if len(remarks) == count:
            self._size += len(encoded) + 500
            if self._size > _GENERATION_BYTES:
                self._older, self._newer, self._size = newer, {}, 0
            self._newer[key] = value
        return value
