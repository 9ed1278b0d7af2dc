"""Works out from a text file's first lines where its table starts and how it is written.

The table is the longest run of rows that have numbers in the same columns. All else is metadata.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from itertools import groupby, pairwise, product

from fdkeras.errors import ContentError
from fdkeras.recordings import limits
from fdkeras.recordings.contents import distinct
from fdkeras.recordings.metadata import known_unit, moment_in, seconds_per, unit_name

MIN_ROWS = 16  # Fewer rows of numbers could as well be settings.
SUMMARY = re.compile(r"\W*(grand )?(totals?|sum(me)?|gesamt|mean|average|avg|min|max|std|rms)\W*", re.I)
CLOCK = r"(?P<a>\d+):(?P<b>\d\d?)(?::(?P<c>\d\d?))?(?:[.,:](?P<fraction>\d+))?\s*(?P<half>[AaPp][Mm])?"

_GROUPED = r"\d{1,3}(?:[.,' \xa0\u202f\u2019]\d{3})+(?:[.,]\d*)?"
_UNSIGNED = rf"({_GROUPED}|([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+\u2212]?[0-9]+)?|nan|inf(inity)?)"
_NUMBER = re.compile(rf"[-+\u2212]?{_UNSIGNED}|\({_UNSIGNED}\)|{_UNSIGNED}-", re.IGNORECASE)
_SPOILT = re.compile(
    r"n/?a|nat|null|none|#n/?[av]|#\S+[!?]|--?|\?+|ovf|over(flow|load)?|err(or)?|[\W\d]*\d\W*|", re.IGNORECASE
)
_WORDED_NUMBER = re.compile(r"[^:=]*\d[.,]\d+\W?|[a-z]+ -?\d+")
_CLOCK = re.compile(rf"\[?(\d+[-/.]\w+[-/.]\d+,?[ T_-]+)?{CLOCK}\s*(Z|UTC|[-+]\d\d:?\d*)?\]?")
_WITHOUT_THOUSANDS = "Save it with decimal points, and without thousands separators."
_ARROW = r" +-> +"  # A serial monitor's, after its stamp.
_LABEL = r"(?<![\w.:])([A-Za-z]\w*) ?[:=] *(?=[-+.\d])"
_UNIT = re.compile(r"|-|[\[(]\D.*[\])]|k?hz|[mµμu]?m|pa|rpm|n|counts?|°c|sequence", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read the rows of a table.

    Attributes:
        kinds: "number" or "clock" for each column that is read, by its position.
        separator: A space stands for any run of spaces.
        decimal: Empty as long as all numbers have been whole.
        rewrites: Patterns and their replacements, which leave plain cells.
        named: The number of cells in the line of names, which a row may have too.
        start: The date and time in the first row.
        beside: The lines of metadata above and beside the table.
    """

    separator: str
    width: int
    kinds: dict[int, str]
    decimal: str = ""
    thousands: str = ""
    rewrites: tuple[tuple[str, str], ...] = ()
    quoted: bool = False
    named: int = 0
    start: datetime | None = None
    lines_above: int = 0
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)

    def cells(self, line: str) -> list[str]:
        for pattern, replacement in self.rewrites:
            line = re.sub(pattern, replacement, line)
        return split(line, self.separator)

    def fits(self, cells: Sequence[str]) -> bool:
        return all(at < len(cells) and kind_of(cells[at]) == kind for at, kind in self.kinds.items())

    def plain(self, number: str) -> str:
        """The number with a decimal point, and no other mark. Accountants' negatives get their sign."""
        number = f"-{number.strip('()-')}" if number.endswith((")", "-")) else number
        if self.thousands and re.fullmatch(
            rf"\D?\d{{1,3}}([{self.thousands}]\d{{3}})+([^\d{self.thousands}]\d*)?", number
        ):
            number = number.replace(self.thousands, "")
        elif self.thousands and self.thousands in number:
            return ""
        number = re.sub(r"[+\s'\u2019]", "", number).replace("\u2212", "-").replace(",", ".")
        return number if number.count(".") < 2 else ""

    def is_spoilt(self, cells: Sequence[str], *, under_names: bool = False) -> bool:
        """Whether this is a row of the table in which a value is lost, and no heading or summary."""
        own = [cells[at] if at < len(cells) else "" for at in self.kinds]
        lost = [cell for cell, kind in zip(own, self.kinds.values(), strict=True) if kind_of(cell) != kind]
        marks = [_SPOILT, *[_WORDED_NUMBER] * under_names]
        begun = any(own) if under_names else bool(own[0])
        return (
            begun and len(cells) > max(self.kinds) and all(any(m.fullmatch(c) for m in marks) for c in lost)
        )


def split(line: str, separator: str) -> list[str]:
    """One line at a time, so that an unclosed quote can't swallow the next."""
    if separator == " " and '"' not in line:
        return line.split()
    if '"' in line:
        line = line.strip() if separator == " " else line
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return [cell.strip() for cell in line.split(separator)]


def kind_of(cell: str) -> str:
    if _NUMBER.fullmatch(cell):
        return "number"
    return "clock" if _CLOCK.fullmatch(cell) else "text" if cell else "empty"


def find_layout(lines: list[str]) -> Layout | None:
    """None if there is no row of numbers."""
    # Rows differ mostly in their digits, so each form is looked at once.
    forms = "\n".join(lines).translate(str.maketrans("123456789", "000000000")).split("\n")
    layout = _separated(lines)

    @cache
    def shape(form: str) -> tuple[tuple[int, str], ...]:
        kinds = enumerate(map(kind_of, layout.cells(form)))
        return tuple((at, kind) for at, kind in kinds if kind in ("number", "clock"))

    filled = [at for at, form in enumerate(forms) if re.search(r"\w", form)]
    runs = [
        list(run)
        for key, run in groupby(filled, lambda at: shape(forms[at]))
        if "number" in dict(key).values()
    ]
    if not runs:
        return None
    run = max(reversed(runs), key=len)
    widths = Counter(len(layout.cells(form)) for form in {forms[at] for at in run})
    layout = replace(layout, kinds=dict(shape(forms[run[0]])), width=widths.most_common(1)[0][0])
    limits.check_channels(layout.width)

    fits = cache(lambda form: layout.fits(layout.cells(form)))
    first = _first_row(layout, lines, [at for at in filled if at <= run[0]], [fits(form) for form in forms])
    rows = [layout.cells(lines[at]) for at in filled if at >= first and fits(forms[at])][:200]
    above = [lines[at] for at in filled if at < first]
    layout = with_marks(_with_names(layout, above, lines[run[-1]]), rows)
    heading = _heading(layout, above[-1]) if above else []
    if layout.separator in ", ":
        _check_no_value_is_split(layout, rows, len(list(filter(None, heading))))
    sides = (" ".join(cell for at, cell in enumerate(row) if at not in layout.kinds) for row in rows)
    beside = [*above, *_read_downwards(layout, above), *dict.fromkeys(filter(str.strip, sides))]
    return replace(
        layout,
        lines_above=first,
        beside=beside,
        named=0 if layout.names[0].isdecimal() else len(heading),
        quoted='"' in "".join(lines[first:]),
        start=moment_in(lines[first]) if "clock" in layout.kinds.values() else None,
    )


def _separated(lines: list[str]) -> Layout:
    """A layout that can split the rows of the table, which are taken to be most of the later lines."""
    lines = [line.strip(" ") for line in lines]
    body = [line for line in lines[len(lines) // 3 :][:: len(lines) // 100 + 1] if re.search(r"\d", line)]

    def share(pattern: str) -> float:
        return sum(bool(re.search(pattern, line)) for line in body) / max(len(body), 1)

    def is_spaced(line: str) -> bool:
        words = line.replace('"', "").split()
        marked = all(kind_of(word) != "text" and word[-1] != "," for word in words if "," in word)
        return len(words) > 1 and marked and "number" in map(kind_of, words)

    rewrites = [(_LABEL, "")] if share(rf"{_LABEL}.*{_LABEL}|^{_LABEL}") > 0.8 else []
    has_arrow = share(_ARROW) > 0.5
    for pattern in [f".*{_ARROW}"] * has_arrow + [_LABEL] * len(rewrites):
        body = [re.sub(pattern, "", line) for line in body]
    separator = next((each for each in ";\t|" if share(re.escape(each)) > 0.5), None)
    if separator is None and 2 * sum(map(is_spaced, body)) > len(body) and share(f"^[-+]?{_GROUPED}$") < 0.9:
        separator = " "
    elif separator is None:
        separator = "," if share(",") > 0.5 and not _is_one_column(lines, body) else ";"
    rewrites += [(_ARROW, separator)] * has_arrow
    return Layout(separator=separator, width=0, kinds={}, rewrites=tuple(rewrites))


def _is_one_column(lines: list[str], body: list[str]) -> bool:
    """A line such as 1,25 is one number or two whole ones. Other rows can settle it, and so can a header."""
    numbers = [line for line in body if _NUMBER.fullmatch(line.strip('"')) and line[-1] != ","]
    if 2 * len(numbers) < len(body) or any(re.fullmatch(r"-?\d+,-\d+", line) for line in body):
        return False
    mixed = Counter(line.count(",") for line in numbers).most_common()[0][1] < 0.9 * len(numbers)
    if mixed or any(re.search(r"^-0,|,0\d|\"", n) for n in numbers):
        return True
    first = next(at for at, line in enumerate(lines) if line.endswith(numbers[0]))
    if titles := [line for line in lines[:first] if re.search(r"[^\d\s.,eE+-]", line) and line[0] != "#"]:
        return "," not in titles[-1]
    raise ContentError(f"{numbers[0]!r} could be one number or two. Add a header row that names the columns.")


def _first_row(layout: Layout, lines: list[str], above: list[int], fits: list[bool]) -> int:
    """Goes up from the longest run, over rows with a lost value and over a break within the table."""
    first = above[-1]
    for at in reversed(above[:-1]):
        cells = layout.cells(lines[at])
        names = _heading(layout, lines[at - 1]) if at else []
        kinds = {kind_of(name) for name in names if name}
        under_names = len(names) >= len(layout.kinds) and kinds == {"text"}
        spoilt = layout.is_spoilt(cells, under_names=under_names) and not _are_units(cells)
        spoilt &= under_names or "number" in kinds | set(map(kind_of, cells))  # Else it is the heading.
        if (fits[at] and (under_names or not any(cells[layout.width :]))) or spoilt:
            first = at
        elif sum(fits[:at]) < MIN_ROWS:
            break
    # pandas names unnamed columns 0, 1, 2. That is a header, unless whole numbers follow too.
    cells = layout.cells(lines[first])
    whole_below = not any(re.search(r"\d[.eE]", line) for line in lines[first + 1 : first + 50])
    return first + (len(cells) > 1 and cells == list(map(str, range(len(cells)))) and not whole_below)


def _with_names(layout: Layout, above: list[str], row: str) -> Layout:
    """Names come from the nearest line above that names every column. A line of units may follow it."""
    count, units, names = len(layout.kinds), list[str](), list[str]()
    if layout.rewrites and len(labels := re.findall(_LABEL, row)) == list(layout.kinds.values()).count(
        "number"
    ):
        found = iter(labels)
        names = [next(found) if kind == "number" else "time" for kind in layout.kinds.values()]
    for distance, line in enumerate(reversed([] if names else above[-20:])):
        cells = _heading(layout, line)
        own = [cells[at] if at < len(cells) else "" for at in layout.kinds]
        adjacent, extra = distance == bool(units), any(cells[max(layout.kinds) + 1 :])
        if distance == 0 and len(above) > 1 and _are_units(own) and all(_heading(layout, above[-2])[1:count]):
            units = list(map(unit_name, own))
        elif all(own[1:]) and any(own) and (adjacent or (count > 2 and not extra and len(set(own)) == count)):
            numbers = sum(kind_of(cell) in ("number", "clock") for cell in own)
            if (not numbers or (adjacent and not own[0])) and (count == 1 or len(set(own)) > 1):
                names = [] if own[0].endswith(":") or re.search(r"[:=] ?\d", own[0]) else own
            if names:
                break
    names = distinct(name or "index" for name in names) or list(map(str, range(count)))
    return replace(layout, names=names, units=units or [""] * count)


def _heading(layout: Layout, line: str) -> list[str]:
    commented, line = re.match(r"[#%]|;\w", line), re.sub(r"^[#%]+ *", "", line)
    if layout.separator != " ":
        cells = split(line, layout.separator)
        return cells[1:] if commented and len(cells) == layout.width + 1 and cells[-1] else cells
    if line.lstrip().startswith(("[", "(")):
        return line.split()
    return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+(?: [\[(]\S*[\])])?', line)]  # As in "t (s)".


def _are_units(cells: list[str]) -> bool:
    """Names are distinct. Units repeat, or are well known."""
    filled = [cell for cell in cells if cell]
    known = all(
        _UNIT.fullmatch(cell) or known_unit(cell) or (cell.isalpha() and seconds_per(cell)) for cell in filled
    )
    return bool(filled) and (
        known
        or (
            len(set(filled)) < len(filled)
            and all(cell[0].isalpha() and not _SPOILT.fullmatch(cell) for cell in filled)
        )
    )


def _read_downwards(layout: Layout, above: list[str]) -> list[str]:
    """Oscilloscopes put a setting's value under its name."""
    rows = [split(line, layout.separator) for line in above[-20:]]
    return [
        f"{name}: {value}"
        for upper, lower in pairwise(rows)
        for name, value in zip(upper, lower, strict=False)
        if kind_of(name) == "text" and kind_of(value) == "number"
    ]


def with_marks(layout: Layout, rows: list[list[str]]) -> Layout:
    """Tells the decimal mark from the thousands mark, which always has three digits after it."""
    columns = [[row[at] for row in rows] for at, kind in layout.kinds.items() if kind == "number"]
    decimals, grouping, unclear = set(), set(), []
    for column, mark in product(columns, ".,"):
        marked = [cell for cell in column if mark in cell]
        if not all(re.fullmatch(rf"\D?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^\d{mark}]\d+)?", c) for c in marked):
            decimals.add(mark)
        elif any(len(re.findall("[.,]", cell)) > 1 for cell in marked) or 2 < len(marked) < len(column):
            grouping.add(mark)
        elif marked and (mark == "," or len(marked) < len(column)):
            unclear.append(marked[0])
    if len(grouping) > 1 or decimals & grouping:
        raise ContentError(f"its numbers use one mark for decimals and for thousands. {_WITHOUT_THOUSANDS}")
    if unclear and not decimals | grouping:
        raise ContentError(f"{unclear[0]} could hold a thousands separator or decimals. {_WITHOUT_THOUSANDS}")
    if len(decimals) > 1:
        return replace(layout, decimal=".")
    if not any(re.search(r"[.,a-zA-Z]", cell) for column in columns for cell in column):
        return layout
    comma = "," in decimals or "." in grouping
    return replace(layout, decimal="," if comma else ".", thousands="." if comma else ",")


def _check_no_value_is_split(layout: Layout, rows: list[list[str]], names: int) -> None:
    """Digits after whole numbers are the rest of those, if they have leading zeros or lack a name."""
    halved = layout.separator == "," and len(layout.kinds) == 2 * names > 2
    for left in (at for at in layout.kinds if at + 1 in layout.kinds):
        pairs = [(row[left], row[left + 1]) for row in rows]
        if all(re.fullmatch(r"[-+]?([.\d]*) \d{2,}(\.\d+|[eE][-+]\d+)?", " ".join(pair)) for pair in pairs):
            wholes = {whole for whole, _ in pairs}
            padded = any(rest[0] == "0" for _, rest in pairs) and not any(
                re.search(r"^0\d|\.", w) for w in wholes
            )
            if halved or (padded and len(wholes) > 2):
                raise ContentError(
                    f"{' and '.join(pairs[0])} could be one number that a thousands separator or a decimal "
                    f"comma has split. {_WITHOUT_THOUSANDS}"
                )
