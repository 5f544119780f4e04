"""Sizes past which input is refused, or cut."""

FILE_BYTES = 20 * 10**9
WORKBOOK_BYTES = 200 * 10**6
COLUMNS = 10_000
LEVELS = 500_000
TEXT_CHARACTERS = 10_000  # the words past these are not read
CLASSES = 1_000
CANDIDATES = 100_000
