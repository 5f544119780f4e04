"""The schema, with all that it takes to turn another file into its features."""

from pydantic import Field

from stagewise.dataset.schema import Schema
from stagewise.reading.columns import Columns


class FileSchema(Schema, frozen=True):
    columns: Columns
    function: str | None
    weight: str | None = None
    first_id: int | None = None  # rows with no id are numbered from here
    unlisted: list[str] = Field([])  # columns that the function adds and params give no role
