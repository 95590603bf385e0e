"""What the data is: each table's schema, and the one reader and writer."""

from railcast.tables.account import ROW, Account
from railcast.tables.blocks import blocks
from railcast.tables.reader import Table, labelled, read
from railcast.tables.runs import RUN, RUNS
from railcast.tables.schema import Column, Kind, Schema, optional
from railcast.tables.source import Input, Source, as_input
from railcast.tables.times import day, moments
from railcast.tables.writer import write, write_workbook

__all__ = [
    "ROW",
    "RUN",
    "RUNS",
    "Account",
    "Column",
    "Input",
    "Kind",
    "Schema",
    "Source",
    "Table",
    "as_input",
    "blocks",
    "day",
    "labelled",
    "moments",
    "optional",
    "read",
    "write",
    "write_workbook",
]
