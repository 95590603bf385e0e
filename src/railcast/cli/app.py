"""The command groups, and what every command does around its own work."""

import dataclasses
import inspect
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import click

from railcast.cli.parameters import Option, as_click
from railcast.errors import RailcastError
from railcast.files import refuse_overwriting
from railcast.language import Language, Text, log, say, spoken_language

USER_MISTAKE, INTERRUPTED = 2, 130
# Parameters with these names are written to; any other path is read.
OUTPUTS = ("out", "tables", "map_out", "report_out")


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of their definition."""
        return list(self.commands)


def _group(name: str, help: str, **more: Any) -> click.Group:
    return _Group(name, help=help, context_settings={"help_option_names": ["-h", "--help"]}, **more)


root = _group("railcast", "Forecasts with honest error bars from a railway's own records. Start with: railcast demo")
delay = _group("delay", "How late will each train be? Where is time lost?")
freight = _group("freight", "When will a freight train arrive? What can we promise?")
loadings = _group("loadings", "How many wagons will each station load?")
occupancy = _group("occupancy", "How full will each train be? Which changes matter?")
choice = _group("choice", "Which transfer city will travellers take?")
demo = _group("demo", "Try a job on simulated data (by default, delay).", invoke_without_command=True)
JOBS = {"delay": delay, "freight": freight, "loadings": loadings, "occupancy": occupancy, "choice": choice}
for _commands in (demo, *JOBS.values()):
    root.add_command(_commands)


@dataclasses.dataclass(frozen=True)
class _Always:
    lang: Annotated[Language, Option(envvar="RAILCAST_LANG", help="Language of pages and messages.")] = "en"
    quiet: Annotated[bool, Option("--quiet", "-q", help="Say nothing but results, warnings and errors.")] = False


def command(group: click.Group, name: str | None = None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a command. A parameter annotated with a dataclass stands for all of that class's options."""

    def register(work: Callable[..., None]) -> Callable[..., None]:
        run, options = with_shared_options(work)
        group.add_command(click.Command(name or work.__name__, callback=run, params=options, help=inspect.getdoc(work)))
        return work

    return register


def with_shared_options(work: Callable[..., None]) -> tuple[Callable[..., None], list[click.Parameter]]:
    """`work` with users' mistakes as messages, and its options: the groups spread out, `--lang` and `--quiet` added."""
    own = inspect.signature(work).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if dataclasses.is_dataclass(p.annotation)}
    spread: list[inspect.Parameter] = []
    for name, parameter in own.items():
        spread += inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
    spread += inspect.signature(_Always).parameters.values()

    def run(**given: Any) -> None:
        def gather(options: Any) -> Any:
            return options(**{field.name: given[field.name] for field in dataclasses.fields(options)})

        with _speaking(gather(_Always)):
            _guard_inputs(given)
            with _cluster(given.get("cluster")):
                work(**{name: gather(groups[name]) if name in groups else given[name] for name in own})

    return run, list(map(as_click, spread))


class _Messages(logging.Handler):
    def __init__(self, lang: Language) -> None:
        super().__init__()
        self.language = lang

    def emit(self, record: logging.LogRecord) -> None:
        print(say(record.getMessage() if record.args else record.msg, self.language), file=sys.stderr)


@contextmanager
def _speaking(always: _Always) -> Iterator[None]:
    handler, token = _Messages(always.lang), spoken_language.set(always.lang)
    log.addHandler(handler)
    log.setLevel(logging.WARNING if always.quiet else logging.INFO)
    try:
        yield
    except RailcastError as error:
        log.error(Text("Error: {problem}", problem=error.text))
        raise click.exceptions.Exit(USER_MISTAKE) from None
    except KeyboardInterrupt:
        raise click.exceptions.Exit(INTERRUPTED) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
        spoken_language.reset(token)


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    from railcast import parallel

    with parallel.cluster(address):
        yield


def _guard_inputs(given: dict[str, Any]) -> None:
    def paths(value: Any) -> list[Path]:
        return [path for path in (value if isinstance(value, list | tuple) else [value]) if isinstance(path, Path)]

    inputs = [path for name, value in given.items() if name not in OUTPUTS for path in paths(value)]
    for out in (path for name in OUTPUTS for path in paths(given.get(name))):
        for source in inputs:
            refuse_overwriting(out, source)
