"""Finding the files of a feed among those that a source names."""

from collections.abc import Sequence
from pathlib import Path

from railcast.errors import InputError
from railcast.tables.account import Account
from railcast.tables.source import TABLE_SUFFIXES


def named(account: Account, endings: Sequence[str]) -> list[Path]:
    """The source's files whose names have one of these endings, gzipped or not."""
    try:
        paths = account.input.paths((*endings, ".gz")) if account.input.on_disk else []
    except InputError:  # None in this folder. If the path itself is wrong, the table reader says so.
        return []
    return [path for path in paths if path.name.lower().removesuffix(".gz").endswith(tuple(endings))]


def tables(account: Account) -> list[Path]:
    """The source's tables. Text files do not count, since an unzipped GTFS feed consists of them."""
    return named(account, [ending for ending in TABLE_SUFFIXES if ending not in (".gz", ".txt")])


def note_tables(account: Account) -> None:
    """A feed is read by itself. Say so if tables lie beside it."""
    if found := tables(account):
        account.note("{count:,} tables beside the feed were not read, first {file}.", count=len(found), file=found[0])
