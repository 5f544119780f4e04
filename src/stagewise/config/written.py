"""Values as `init` and the report's advice write them for params.yaml."""

import io
from typing import Any

from ruamel.yaml import YAML


def one_line(value: Any) -> str:
    """Return a value as YAML. It is quoted wherever YAML 1.1, which is the stricter, would need that."""
    yaml = YAML(typ="safe", pure=True)
    yaml.version, yaml.default_flow_style, yaml.width = (1, 1), True, 10**9
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump({"value": value}, text := io.StringIO())
    return text.getvalue().partition("{value: ")[2].rstrip().removesuffix("}")


def rounded(value: float) -> float:
    return float(f"{value:.2g}")
