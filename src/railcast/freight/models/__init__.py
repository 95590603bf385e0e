"""The freight models, by the names that `--model` takes."""

from railcast.freight.models import default, naive, paper

MODELS = {
    "default": default.DEFAULT,
    "timetable": naive.TIMETABLE,
    "route-median": naive.ROUTE_MEDIAN,
    "xdeepfm": paper.XDEEPFM,
    "lssvm": paper.LSSVM,
    "forest": paper.FOREST,
    "dnn": paper.DNN,
    "cnn": paper.CNN,
    "lstm": paper.LSTM,
}
BASELINES = ("timetable", "route-median")
