"""Gathers the facts that one artifact gives."""

from msgspec.structs import replace

from lineage_mesh.model.facts import Name, Observation, Retraction, Source, State, Use, digest, encode
from regional_node.collectors.collected import Packed, Remark, bare_description


class Report:
    def __init__(self, origin: bytes, time: int, invocation: str) -> None:
        self.time = time
        self.invocation = invocation
        self.contents: dict[bytes, bytes] = {}
        self.remarks: list[Remark] = []
        self._origin = origin
        self.observations: list[Observation] = []
        self._bare: dict[Name, bytes] = {}

    def keep(self, content: Packed) -> bytes:
        self.contents[content.id] = content.body
        return content.id

    def bare(self, name: Name) -> bytes:
        if name not in self._bare:
            self._bare[name] = self.keep(bare_description(name))
        return self._bare[name]

    def observe(
        self,
        job: bytes | None,
        state: State,
        uses: tuple[Use, ...],
        run_id: str = "",
        *,
        at: int | None = None,
        error_class: str | None = None,
    ) -> None:
        """All are under the invocation, so that a model that failed in it leaves its edges provisional."""
        head = (self._origin, Source.DBT, 0, 0, self.time if at is None else at)
        parent = self.invocation if job else ""
        self.observations.append(
            Observation(*head, state, job, run_id, uses, parent, error_class=error_class)
        )

    def digest(self) -> bytes:
        return digest(encode(self.observations))

    def facts(self, generation: int, now: int) -> list[bytes]:
        if not self.observations:
            return [encode(Retraction(self._origin, Source.DBT, generation, now, self.time))]
        return [encode(replace(each, generation=generation, recorded_time=now)) for each in self.observations]
