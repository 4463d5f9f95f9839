"""Which changes a server publishes on NATS."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.watching import WatchQuestion
from lineage_mesh.wire.questions import to_question


class FeedSettings(BaseModel):
    """Its other keys are the parameters of a watch."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")

    @property
    def question(self) -> WatchQuestion:
        return to_question(WatchQuestion, self.model_extra or {})

    @model_validator(mode="after")
    def _is_a_question(self) -> Self:
        try:
            if self.question.cursor:
                raise ValueError("cursor is not a setting: a feed keeps its own")
        except InvalidInputError as error:
            raise ValueError(str(error)) from None
        return self


class WatchSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    publish: bool = False
    feeds: tuple[FeedSettings, ...] = ()

    @property
    def questions(self) -> dict[str, WatchQuestion]:
        """By feed. That of all changes has no name."""
        return ({"": WatchQuestion()} if self.publish else {}) | {it.name: it.question for it in self.feeds}

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({feed.name.lower() for feed in self.feeds}) < len(self.feeds):
            raise ValueError("two feeds have one name")
        return self
