"""Station loadings: simulated stations at three sizes, and the published method."""

from harness import Case, peer

from railcast import loadings
from railcast.simulation.loadings import daily_loadings
from railcast.tables import write

# Stations and days.
SHAPES = {"small": (2, 150), "usual": (500, 1095), "large": (5000, 1095)}
PAPER_STATIONS = {"small": 2, "usual": 16, "large": 160}
# AutoETS fits the stations one by one, and neither peer would finish the large size within ten minutes.
PEERS = {"small": ("ets", "amazon/chronos-2"), "usual": ("amazon/chronos-2",), "large": ()}


def forecast(name, file, rows, out, horizon, country, peers=()):
    words = ["loadings", "forecast", file, "--horizon", horizon, "--holidays", country, "-o", out]
    rivals = {model: peer(*words, "--model", model) for model in peers}
    return Case(name, rows, words, lambda: loadings.forecast(file, horizon, holidays=country), rivals)


def cases(size, folder):
    file, out, page = folder / "loadings.csv", folder / "forecast.csv", folder / "report.html"
    table = daily_loadings(*SHAPES[size], seed=11).select("date", "station", "loadings")
    write(table, file)
    yield forecast("loadings forecast", file, table.height, out, 14, "CN", PEERS[size])
    yield Case(
        "loadings backtest, default and baselines, 3 origins",
        table.height,
        ["loadings", "backtest", file, "--model", "default", "--origins", 3, "--holidays", "CN", "-o", page],
        lambda: loadings.backtest(file, models=["default"], origins=3, holidays="CN").save(page),
    )
    paper, short = daily_loadings(PAPER_STATIONS[size], 150, seed=11), folder / "five-months.csv"
    write(paper, short)
    yield Case(
        "loadings forecast, pso-svr",
        paper.height,
        ["loadings", "forecast", short, "--model", "pso-svr", "-o", out],
        lambda: loadings.forecast(short, model="pso-svr"),
    )
    yield Case(
        "loadings study",
        paper.height,
        ["loadings", "study", short, "-o", page],
        lambda: loadings.study(short).save(page),
    )
