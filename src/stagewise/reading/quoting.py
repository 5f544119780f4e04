"""Whether a delimited file's quotes enclose values, or are text like any other."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice

from stagewise.core.errors import StagewiseError

FIRST_LINES = 100


def uses_quoting(lines: Iterable[str], separator: str, file: str) -> bool:
    """A quote that is left open would swallow the rows below it, unless its value really goes on there."""
    rest = iter(lines)
    first = list(islice(rest, FIRST_LINES))
    separators = Counter(line.count(separator) for line in first if line.strip()).most_common(1)[0][0]
    left_open = re.compile(rf'(?:^|{re.escape(separator)})"(?:[^"]|"")*$')
    stray, needed = None, False
    for number, line in enumerate(chain(first, rest), 1):
        if quotes := line.count('"'):
            whole_row = separators > 0 and line.count(separator) == separators
            if quotes % 2 == 0:
                needed = needed or not whole_row or number == 1
            elif not whole_row:
                return True  # a value with a line break
            elif stray is None and left_open.search(line):
                stray = number
    if stray and needed:
        raise StagewiseError(
            f'{file}, line {stray}: a value opens with " and is not closed. Remove that quote, or close it.'
        )
    return stray is None
