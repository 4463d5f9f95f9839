"""Gathers items into requests of a bounded size."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from lineage_mesh.model.errors import TooLargeError
from mesh_cli.ingest.report import Origin, Report

T = TypeVar("T")


class Batcher(ABC, Generic[T]):
    def __init__(self, report: Report, max_items: int, max_characters: int) -> None:
        self._report = report
        self._max_items = max_items
        self._max_characters = max_characters
        self._batch: list[tuple[Origin, T]] = []
        self._characters = 0

    def add(self, origin: Origin, item: T, characters: int) -> None:
        # A huge item travels alone, so that a refusal of its size costs no other.
        if len(self._batch) == self._max_items or self._characters + characters > self._max_characters:
            self.flush()
        self._batch.append((origin, item))
        self._characters += characters

    def flush(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        try:
            if batch:
                self._deliver([origin for origin, _ in batch], [item for _, item in batch])
        except TooLargeError as error:
            for origin, _ in batch:
                self._report.reject(origin, f"too large: {error.message}")

    @abstractmethod
    def _deliver(self, origins: list[Origin], items: list[T]) -> None:
        """Makes the request, and puts its receipt in the report."""
