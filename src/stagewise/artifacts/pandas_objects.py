"""Tables, columns and their types inside an estimator, which skops cannot save, as Arrow's bytes."""

import io
import pickle
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa

TAG = "$pandas"


def encoded(estimator: Any) -> Any:
    return _swapped(estimator, _encode)


def decoded(estimator: Any) -> Any:
    return _swapped(estimator, _decode)


def _encode(value: Any) -> tuple[str, str, Any, bytes] | None:
    if isinstance(value, pd.DataFrame):
        kind, name, frame = "frame", None, value
    elif isinstance(value, pd.Series):
        kind, name, frame = "series", value.name, value.to_frame("values")
    elif isinstance(value, pd.Index):
        kind, name, frame = "index", None, pd.DataFrame({"values": 0}, index=value)
    elif isinstance(value, pd.api.extensions.ExtensionArray):
        kind, name, frame = "array", None, pd.DataFrame({"values": value})
    elif isinstance(value, pd.api.extensions.ExtensionDtype):
        kind, name, frame = "type", None, pd.DataFrame({"values": pd.Series([None], dtype=value)})
    else:
        return None
    table, content = pa.Table.from_pandas(frame, preserve_index=True), io.BytesIO()
    with pa.ipc.new_stream(content, table.schema) as writer:
        writer.write_table(table)
    return TAG, kind, name, content.getvalue()


def _decode(value: Any) -> Any:
    if type(value) is not tuple or len(value) != 4 or not isinstance(value[0], str) or value[0] != TAG:
        return None
    _, kind, name, content = value
    frame = pa.ipc.open_stream(content).read_all().to_pandas()
    if kind == "frame":
        return frame
    values = frame["values"].rename(name)
    return {"series": values, "index": frame.index, "array": values.array, "type": values.dtype}[kind]


def _swapped(estimator: Any, swap: Callable[[Any], Any]) -> Any:
    """Return a copy in which `swap` has replaced some objects. Pickle only walks it, in memory: it reads no file."""
    replacements: list[Any] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if (replacement := swap(value)) is None:
                return None
            replacements.append(replacement)
            return len(replacements) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return replacements[number]

    Writer(copy := io.BytesIO()).dump(estimator)
    return Reader(io.BytesIO(copy.getvalue())).load() if replacements else estimator
