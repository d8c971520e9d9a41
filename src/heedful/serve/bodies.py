"""The bodies of the REST routes. An unknown field is an error, so a misspelt instruction is never dropped."""

import base64
import re
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from heedful import intake
from heedful.errors import InputError
from heedful.records import Document, Verdict


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class File(Body):
    name: str = Field(description="Its ending tells the format. It is the default id.")
    data: str = Field(description="The file's bytes, in base64.")


class Record(Body):
    document: str | None = Field(None, description="A text. Give this or `file`.")
    file: File | None = None
    instruction: str | None = None
    id: str | None = None
    source: str | None = None
    at: str | None = Field(None, description="When it was true, in ISO 8601.")
    metadata: dict[str, Any] | None = None
    archive: bool = True

    def read(self, instruction: str | None) -> Document:
        if (self.document is None) == (self.file is None):
            raise InputError("Give either `document` or `file`.")
        content: Any = self.document
        if self.file:
            try:
                data = base64.b64decode("".join(self.file.data.split()), validate=True)
            except ValueError:
                raise InputError("The file's data is not base64.") from None
            content = intake.from_bytes(
                data, "upload" + "".join(re.findall(r"\.[A-Za-z]{1,8}\Z", self.file.name))
            )
        id = self.file.name if self.id is None and self.file else self.id
        return Document(content, instruction, id, self.source, self.at, self.metadata, self.archive)


class Range(Body):
    start: int
    end: int
    verdict: Verdict = Field(strict=False)


class Learn(Record):
    dry_run: bool = False
    overrules: list[Range] = Field(
        [], max_length=1000, description="The owner's own verdicts, from a dry run."
    )


class LearnMany(Body):
    documents: list[str | Record] = Field(max_length=10_000)
    instruction: str | None = None


class Append(Body):
    id: str
    messages: list[dict[str, Any]]
    instruction: str | None = None
    at: str | None = Field(None, description="When the new turns were said, in ISO 8601.")
    source: str | None = None
    metadata: dict[str, Any] | None = None
    archive: bool = True


class Ask(Body):
    question: str
    at: str | None = Field(None, description="When the question is asked, in ISO 8601. By default, now.")
    where: dict[str, Any] | None = None
    shared: list[str] = Field([], max_length=100, description="Other scopes to read as well.")


class Search(Ask):
    k: int = 10


class Relearn(Body):
    document_id: str
    instruction: str | None
    dry_run: bool = False


class Overrule(Range):
    document_id: str
    version: str | None = Field(
        None, description="A receipt's. If the document has changed since, nothing is done."
    )


class Revise(Body):
    instruction: str
    where: dict[str, Any] | None = None
    dry_run: bool = False


class Forget(Body):
    document_id: str | None = None
    where: dict[str, Any] | None = None
    purge: bool = True


class Policy(Body):
    instruction: str | None


class SetPolicy(Policy):
    everywhere: bool = Field(False, description="Set the store's policy. The token must be for every scope.")
    erase: bool = Field(False, description="Erase stored text at once, and not only take it out of answers.")
    dry_run: bool = False


class Feedback(Body):
    question: str
    answer: str


class Summary(BaseModel):
    """The receipt that an agent's token gets."""

    document_id: str
    counts: dict[Verdict, int]
    warnings: list[str]
    error: str | None
