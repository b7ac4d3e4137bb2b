"""The bodies of requests and answers. They check what comes in, and make the OpenAPI docs."""

from typing import Annotated, Literal, NotRequired, TypedDict

from fastapi import UploadFile
from pydantic import BaseModel, Field, StringConstraints

# Pydantic also refuses half a surrogate pair in any string that it has to search.
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Code = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{2,35}$")]


class Keyed(BaseModel):
    api_key: str | None = Field(None, description="Or the header `Authorization: Bearer KEY`.")


class Directed(Keyed):
    source: Code = Field(description="A code from `/languages`, or `auto`.")
    target: Code = Field(description="One of that language's `targets`.")


class TranslateRequest(Directed):
    q: Text | list[Text] = Field(description="A text, or a list of them. Line breaks are kept.")
    format: Literal["text", "html"] = Field("text", description="In `html`, only text changes.")
    alternatives: int = Field(0, ge=0, description="Accepted, but the list is always empty.")


class ReviewRequest(Directed):
    q: Text = Field(description="A text of one or more lines.")


class DetectRequest(Keyed):
    q: Text = Field(description="A text in one of the server's languages.")


class SuggestRequest(Directed):
    q: Text = Field(description="The source sentence or line.")
    s: Text = Field(description="Its right translation.")


class FileRequest(Directed):
    file: UploadFile = Field(description="The ending of its name gives the format.")
    review: bool = Field(False, description="Whether to add what `/review` says of its lines.")


class Detection(TypedDict):
    language: str
    confidence: int


class LanguageInfo(TypedDict):
    code: str
    name: str
    tag: str
    targets: list[str]


class Translated(TypedDict):
    translatedText: str | list[str]
    detectedLanguage: NotRequired[Detection | list[Detection]]
    alternatives: NotRequired[list[str] | list[list[str]]]


class Reviewed(TypedDict):
    lines: list[dict[str, object]]


class TranslatedFile(TypedDict):
    translatedFileUrl: str
    lines: NotRequired[list[dict[str, object]]]


class Success(TypedDict):
    success: bool


class Refusal(TypedDict):
    error: str
