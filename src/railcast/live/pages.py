"""The board and the API's page. Everything they need comes from this service, so both work offline."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from railcast.language import Text, say
from railcast.live.guards import language
from railcast.report.page import styles
from railcast.report.vega import vega_script

router = APIRouter(include_in_schema=False)
# The page's script fills in these places.
LATER = {"n": "{n}", "time": "{time}", "train": "{train}"}
WORDS = {
    "title": Text("Dispatcher's board"),
    "trains": Text("Running trains"),
    "station": Text("Station"),
    "graph": Text("Train graph"),
    "accuracy": Text("Accuracy"),
    "simulated": Text("Simulated data"),
    "replay": Text("Replay ×{n}", **LATER),
    "replay_stopped": Text("Replay stopped"),
    "live": Text("Up to date"),
    "stale": Text("Stale"),
    "no_answer": Text("The service is not answering. What you see is from {time}.", **LATER),
    "no_script": Text("The board needs JavaScript."),
    "running": Text("Trains running"),
    "late_now": Text("Over {n} min late now", **LATER),
    "ending_late": Text("Expected to end late"),
    "worst_first": Text("Worst first"),
    "search": Text("Find a train or station"),
    "pick": Text("Choose a station"),
    "train": Text("Train"),
    "next_station": Text("Next"),
    "delay_now": Text("Delay now"),
    "origin": Text("Coming from"),
    "destination": Text("Bound for"),
    "expected": Text("Expected, due"),
    "at_destination": Text("Delay there"),
    "range": Text("80% range"),
    "last_report": Text("Last report"),
    "planned": Text("Due"),
    "time": Text("Expected"),
    "delay": Text("Delay"),
    "chance": Text("Chance of over {n} min", **LATER),
    "just_now": Text("just now"),
    "minutes_ago": Text("{n} min ago", **LATER),
    "hours_ago": Text("{n} h ago", **LATER),
    "not started": Text("Not started"),
    "overdue": Text("Overdue"),
    "out of contact": Text("Out of contact"),
    "cancelled": Text("Cancelled"),
    "arrived": Text("Arrived"),
    "departed": Text("Departed"),
    "passes": Text("non-stop"),
    "starts_here": Text("Starts here"),
    "timetable_only": Text("No forecast yet"),
    "arrivals": Text("Arrivals in the next 3 hours"),
    "route_of": Text("Along the route of {train}", **LATER),
    "more": Text("{n} more, none of them worse. Search to find one.", **LATER),
    "no_trains": Text("No train is running or due."),
    "no_match": Text("No such train is running."),
    "no_arrivals": Text("No train is due here in the next 3 hours."),
    "no_scores": Text("No forecast has been scored yet."),
    "last_day": Text("Forecasts scored over the last 24 hours"),
    "ahead": Text("Looking ahead"),
    "from_minutes": Text("from {n} min", **LATER),
    "all": Text("All forecasts"),
    "scored": Text("Scored"),
    "error": Text("Mean error (min)"),
    "baseline": Text("baseline {n}", **LATER),
    "baseline_error": Text("Baseline's error (min)"),
    "gain": Text("Error saved"),
    "coverage": Text("Within the 80% range"),
    "about_scores": Text(
        "Each train's forecast is kept every 15 minutes, and scored when the actual times come in. "
        "The baseline carries forward the last delay, or the time overdue if that is more."
    ),
    "key": Text("Delays are in minutes. A dot marks the median forecast; 8 outcomes in 10 should fall in its band."),
}


@router.get("/")
def board(request: Request) -> HTMLResponse:
    lang = language(request)
    words = {name: say(text, lang) for name, text in WORDS.items()}
    return HTMLResponse(_templates().get_template("board.html").render(lang=lang, words=words))


@router.get("/docs")
def docs(request: Request) -> HTMLResponse:
    return HTMLResponse(_templates().get_template("docs.html").render(api=request.app.openapi()))


@router.get("/static/{name}")
def static(name: Literal["board.js", "board.css", "page.css", "vega.js"]) -> Response:
    shared: dict[str, Callable[[], str]] = {"page.css": styles, "vega.js": vega_script}
    text = shared[name]() if name in shared else (files("railcast.live") / "static" / name).read_text(encoding="utf-8")
    return Response(text, media_type="text/css" if name.endswith(".css") else "text/javascript")


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("railcast.live"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
