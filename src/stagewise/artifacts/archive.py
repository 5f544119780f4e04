"""Zip files whose bytes depend on their content alone, and nested values with arrays inside them."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

ALIGNMENT = 16


def zipped(entries: Mapping[str, bytes], *, compressed: bool = False) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        for name, data in entries.items():
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.external_attr = 0o644 << 16
            file.writestr(entry, data, zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED, 1)
    return content.getvalue()


def pack(value: Any) -> tuple[bytes, bytes]:
    """Return a value as JSON, and the bytes of the arrays that the JSON points into."""
    arrays = io.BytesIO()

    def pointer(item: Any) -> Any:
        if isinstance(item, np.generic):
            return item.item()
        if not isinstance(item, np.ndarray) or item.dtype.hasobject:
            raise TypeError(f"a {type(item).__name__} cannot be saved")
        arrays.write(bytes(-arrays.tell() % ALIGNMENT))
        start = arrays.tell()
        arrays.write(item.tobytes())
        return {"$array": [item.dtype.str, item.shape, start]}

    return json.dumps(value, default=pointer, ensure_ascii=False).encode(), arrays.getvalue()


def unpack(text: bytes, arrays: bytes) -> Any:
    def array(item: dict[str, Any]) -> Any:
        if item.keys() != {"$array"} or not isinstance(item["$array"], list):
            return item
        kind, shape, start = item["$array"]
        return np.frombuffer(arrays, kind, int(np.prod(shape)), start).reshape(shape).copy()

    return json.loads(text, object_hook=array)
