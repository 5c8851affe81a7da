"""The one reader of text tables: stamps, poses, indexes, IMU samples."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np

from synthnav_ros.core.arrays import Bools, Floats, Ints
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.limits import MAX_ROWS, MAX_TABLE_BYTES, check_file_size
from synthnav_ros.core.stamps import parse_ns
from synthnav_ros.formats.folders import IMAGE_SUFFIXES

_NUMBER = re.compile(r'(?ai)([-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf))(\s|$)')
_LEADING_NUMBERS = re.compile(r'(?m)^[ \t",;]{0,99}([-+]?\.?\d[-+\d.,;eE" \t]{0,999})')
_DECIMAL = re.compile(r'[-+]?\d+(,\d+)?([eE][-+]?\d+)?')
_QUOTED_DECIMAL_COMMA = re.compile(r'"([-+]?\d+),(\d+(?:[eE][-+]?\d+)?)"')
_SPREADSHEET_ERROR = re.compile(r'#(?=N/A\b|(?:DIV/0|VALUE|REF|NUM)!)')  # not a comment
_EMPTY_CELL = re.compile(r'[,;] ?[,;] ?[^,;\s#]')
_FILE_NAME = r'(.{1,4096}?\.(?i:png|jpe?g|npy)(?![^\s,;"#])|[^#\n]*)'
_MAX_ROW_CHARACTERS = 100_000
_STAMP_CHARACTERS = 26
_BLOCK = 8192  # rows; parsing a stamp takes 300 bytes
_ODD_LINE = re.compile(r'\n[^-0-9]')


def read_text(path: Path, limit_bytes: int = MAX_TABLE_BYTES) -> str:
    """The text of a UTF-8 file, with any line ends and with or without a byte-order mark."""
    check_file_size(path, limit_bytes)
    with path.open(encoding='utf-8-sig', errors='replace') as file:
        text = file.read(-1 if path.is_file() else limit_bytes + 1)  # a pipe has no size to check
    if len(text) > limit_bytes:
        raise InputError(f'{path}: over the limit of {limit_bytes:,} bytes.')
    return text


@dataclass(frozen=True, eq=False)
class Table:
    """The rows that start with a number, cells separated by blanks, and the lines above them."""

    path: Path
    header: tuple[str, ...]
    rows: list[str]
    line_numbers: list[int]
    separator: str = ' '  # in the file: ',', ';' or ' ' (blanks or tabs)
    text: str = field(default='', repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        """Cells in the first row."""
        return len(self.rows[0].split())

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the file and line of a row."""
        return InputError(f'{self.path}, line {self.line_numbers[row]}: {cause}')

    def texts(self, column: int, *, to_end: bool = False) -> list[str]:
        """One column; `to_end` takes the rest of each row."""
        splits = column if to_end else column + 1
        try:
            return [row.split(None, splits)[column].rstrip() for row in self.rows]
        except IndexError:
            short = next(i for i, row in enumerate(self.rows) if len(row.split()) <= column)
            raise self.error(short, f'column {column + 1} is missing.') from None

    def file_names(self, column: int) -> list[str]:
        """A column of relative paths as they were written, with any blanks, commas and # signs."""
        gap = r'\s";' + (',' if self.separator == ',' else '')
        pattern = re.compile(rf'[{gap}]*(?:[^{gap}]+[{gap}]+){{{column}}}(?![{gap}]){_FILE_NAME}')
        lines = self.text.replace('\\', '/').split('\n')
        matches = (pattern.match(lines[number - 1]) for number in self.line_numbers)
        names = [match[1].rstrip(' \t,;"') if match else '' for match in matches]
        if not all(names):
            raise self.error(names.index(''), f'column {column + 1}, a file name, is missing.')
        return names

    def stamps_ns(self, column: int = 0, decimals: int = 9) -> Ints:
        """A column of times in units of 10**decimals ns: 9 for seconds, 0 for nanoseconds."""
        texts = self.texts(column, to_end=True) if column else self.rows
        blocks = [
            _usual_stamps_ns(texts[first : first + _BLOCK], decimals)
            for first in range(0, len(texts), _BLOCK)
        ]
        stamps_ns, done = map(np.concatenate, zip(*blocks, strict=True))
        for row in np.flatnonzero(~done).tolist():
            text = texts[row].split(None, 1)[0]
            try:
                stamps_ns[row] = parse_ns(text, decimals)
            except (ValueError, ArithmeticError):
                raise self.error(row, f'{text[:40]!r} is not a usable time.') from None
        return stamps_ns

    def time_order(self, stamps_ns: Ints) -> Ints:
        """The rows in the order of their stamps, which must all differ."""
        order = np.argsort(stamps_ns, kind='stable')
        for at in np.flatnonzero(np.diff(stamps_ns[order]) == 0)[:1]:
            raise self.error(
                order[at + 1],
                f'the time is the same as on line {self.line_numbers[order[at]]}. '
                'Correct or remove one of them.',
            )
        return order

    def numbers(self) -> Floats:
        """Every cell, as (rows, width)."""
        try:
            if '_' in self.text and any('_' in row for row in self.rows):
                raise ValueError('1_0')  # which NumPy before 1.23 would read as 10
            return np.loadtxt(self.rows, ndmin=2, comments=None)
        except ValueError as error:
            raise self._first_fault() or InputError(f'{self.path}: {error}') from None

    def _first_fault(self) -> InputError | None:
        width = self.width
        for index, row in enumerate(self.rows):
            cells = row.split()
            if len(cells) != width:
                return self.error(
                    index,
                    f'{len(cells)} columns, but line {self.line_numbers[0]} has {width}. '
                    'Complete or remove the wrong line.',
                )
            for cell in cells:
                if not _NUMBER.match(cell):
                    return self.error(index, f'{cell[:40]!r} is not a number.')
        return None


def _usual_stamps_ns(texts: list[str], decimals: int) -> tuple[Ints, Bools]:
    """`parse_ns` of the first cell of many rows at once, and which were plain enough for that."""
    cells = np.array(texts, f'U{_STAMP_CHARACTERS}').view(np.uint32).reshape(len(texts), -1)
    lengths = np.argmax((cells == ord(' ')) | (cells == ord('\t')), axis=1)
    alone = np.flatnonzero(lengths == 0)  # the cell is the whole row, or too long
    lengths[alone] = [len(texts[row]) for row in alone.tolist()]
    done = lengths <= _STAMP_CHARACTERS
    lengths = np.minimum(lengths, _STAMP_CHARACTERS)
    codes = np.minimum(cells[:, : max(lengths.max(), 4)], 255).astype(np.uint8).T.copy()
    # An ending like e+09, as NumPy and KITTI write it.
    mark, sign, tens, ones = (codes[lengths - back, np.arange(len(texts))] for back in (4, 3, 2, 1))
    tens, ones = tens - np.uint8(ord('0')), ones - np.uint8(ord('0'))
    powered = (lengths > 4) & (mark == ord('e')) & np.isin(sign, list(b'+-'))
    powered &= (tens < 10) & (ones < 10)
    exponent = powered * np.where(sign == ord('-'), -1, 1) * (10 * tens + ones)
    lengths -= 4 * powered
    value, digits = np.zeros(len(texts), np.uint64), np.zeros(len(texts), np.uint8)
    for at, code in enumerate(codes - np.uint8(ord('0'))):
        is_digit = (code < 10) & (at < lengths)
        value = np.where(is_digit, value * np.uint64(10) + code, value)
        digits += is_digit
    points = (codes == ord('.')) & (np.arange(len(codes))[:, None] < lengths)
    has_point = points.any(axis=0)
    shift = decimals + exponent - np.where(has_point, lengths - 1 - points.argmax(axis=0), 0)
    done &= (digits + has_point == lengths) & (digits > 0) & (digits < 20) & (abs(shift) < 19)
    shift = np.where(done, shift, 0)
    done &= value * 10.0**shift < 4e18
    factor = (10 ** np.abs(shift)).astype(np.uint64)
    whole, rest = np.divmod(value, factor)
    rounded = whole + (rest + rest + whole % np.uint64(2) > factor)  # a tie goes to the even one
    return np.where(shift < 0, rounded, value * factor).astype(np.int64), done


def read_table(path: Path) -> Table:
    """Read rows separated by blanks, tabs, commas or semicolons, skipping headings and comments."""
    return parse_table(read_text(path), path)


def parse_table(text: str, path: Path) -> Table:
    """Parse a table that came from `path`."""
    if text.count('\n') > MAX_ROWS:
        raise InputError(f'{path}: over the limit of {MAX_ROWS:,} lines.')
    separator, cells = _blank_separated(path, _SPREADSHEET_ERROR.sub('', text))
    header: list[str] = []
    headings: set[str] = set()
    rows: list[str] = []
    line_numbers: list[int] = []
    cells = cells.rstrip()
    lines, start = cells.split('\n'), 0
    for number, line in enumerate(lines, 1):
        if len(rows) == 1 and line_numbers[0] == number - 1 and _only_rows_from(cells, start):
            rows += lines[number - 1 :]
            line_numbers += range(number, len(lines) + 1)
            break
        start += len(line) + 1
        row = line.partition('#')[0].strip()
        if row and ((rows and row[0] in '0123456789-') or _NUMBER.match(row)):
            rows.append(row)
            line_numbers.append(number)
        elif not rows and not _is_spoilt_row(row):
            header.append(line.strip())
            headings.add(row)
        elif row and row not in headings and not row.startswith(('%', '//')):
            raise InputError(
                f'{path}, line {number}: {row[:40]!r} is not a row of numbers. '
                'Remove it, or start it with #.'
            )
    if not rows:
        raise InputError(f'{path}: no rows of numbers. It must be a text table, saved as UTF-8.')
    if max(map(len, rows)) > _MAX_ROW_CHARACTERS:
        raise InputError(f'{path}: a row is over the limit of {_MAX_ROW_CHARACTERS:,} characters.')
    return Table(path, tuple(filter(None, header)), rows, line_numbers, separator, text)


def _only_rows_from(text: str, start: int) -> bool:
    """Whether no line from here on needs a look of its own, as in nearly every file."""
    return text.find('#', start) < 0 and not _ODD_LINE.search(text, start - 1)


def _is_spoilt_row(row: str) -> bool:
    """Whether a line above the first row is no heading, but a row with a bad first cell."""
    numbers = [bool(_NUMBER.match(cell)) for cell in row.split()[-3:]]
    return numbers == [True] * 3 or row.lower().endswith(IMAGE_SUFFIXES)


def _blank_separated(path: Path, text: str) -> tuple[str, str]:
    """The file's separator, and its text with blanks for separators and points for decimals."""
    if ',' not in text and ';' not in text:
        return ' ', text.replace('"', ' ')
    if '"' in text:
        text = _QUOTED_DECIMAL_COMMA.sub(r'\1.\2', text)
    separator, decimal_commas = _dialect(text)
    if separator != ' ':
        _refuse_empty_cells(path, text, separator)
    text = text.replace(',', '.' if decimal_commas else ' ')
    return separator, text.replace(';', ' ').replace('"', ' ')


def _dialect(text: str) -> tuple[str, bool]:
    """The separator, and whether a comma is a decimal mark, from the numbers of the first rows."""
    starts = [match[1].rstrip() for match in islice(_LEADING_NUMBERS.finditer(text), 20)]
    if any(';' in start for start in starts[:1]):
        return ';', True
    # `1,5 2,5` has blanks between its cells. `1, 5` and `1,5,2` have commas.
    spaced = [start.split() for start in starts if ',' in start]
    if spaced and all(map(_DECIMAL.fullmatch, chain(*spaced))) and min(map(len, spaced)) > 1:
        return ' ', True
    return ',' if spaced else ' ', False


def _refuse_empty_cells(path: Path, text: str, separator: str) -> None:
    """Dropping an empty cell would move every later value one column to the left."""
    if separator * 2 not in text and f'{separator} {separator}' not in text:
        return
    for number, line in enumerate(text.split('\n'), 1):
        start = _LEADING_NUMBERS.match(line)
        if start and _EMPTY_CELL.search(line, start.start(1), start.end() + 1):
            raise InputError(f'{path}, line {number}: a cell is empty. Fill or remove it.')
