"""The experiments of Yang, Ren, Sheng, Liu and Li on the user's own bookings or choices."""

from datetime import date

from railcast.choice.cases import read_cases
from railcast.choice.comparison import GIVES_IT_AWAY, compare, person_splits, score_sections, verdict
from railcast.choice.describing import describe
from railcast.choice.forest_curves import out_of_bag
from railcast.choice.forest_effects import dependence, importance
from railcast.choice.models import BASELINES, MODELS
from railcast.choice.models.classifiers import Classifier, ForestSettings
from railcast.language import Text
from railcast.report import Report, Section, View
from railcast.settings import Overrides, lineup, recorded
from railcast.tables import Source

STUDIED = ("forest", "logit", "knn", "svm", "default")


def study(
    source: Source,
    *,
    target: str | None = None,
    test_from: date | str | None = None,
    seed: int = 0,
    settings: Overrides = None,
) -> Report:
    """Fit on three quarters of the people, test on the rest, and look inside the paper's forest.

    Tables: `scores`, `by_option`, `shares`, `numbers`, `categories`, `out_of_bag`, `importance`, `partial_dependence`,
    `partial_dependence_two_way`, the logit's estimates, any grid searches, and `forecasts`.
    """
    chosen = lineup(MODELS, STUDIED, BASELINES, settings)
    cases = read_cases(source, target).in_order()
    fit_on, test_on = person_splits(cases, test_from, seed)[0]
    compared = compare(cases, [(fit_on, test_on)], chosen, seed)
    model = compared.models["forest"]
    inputs, forest = model.inputs, model.predictor
    assert isinstance(forest, Classifier)

    tables = {"scores": compared.scores(), "by_option": compared.by_option()}
    described, description = describe(inputs, cases)
    curves, tables["out_of_bag"] = out_of_bag(inputs, cases.only(fit_on), ForestSettings(**model.about.settings), seed)
    weighed, tables["importance"] = importance(inputs, forest, cases.only(test_on), seed)
    effects, dependences = dependence(inputs, forest, cases, tables["importance"]["input"].to_list(), seed)
    tables |= description | dependences
    sections = [*score_sections(tables["scores"], tables["by_option"]), weighed, *effects, curves, described]
    for name, fitted in compared.models.items():
        if isinstance(fitted.predictor, Classifier) and fitted.predictor.search is not None:
            tables[f"{name}_search"] = fitted.predictor.search
            sections.append(
                Section(
                    Text("Grid search for {model}, best first", model=name), views=[View(f"{name}_search", rows=10)]
                )
            )
    if "logit" in compared.models:
        estimates = compared.models["logit"].estimates()
        sections += [Section(own.title, estimates.findings, views=own.views) for own in estimates.sections]
        tables |= estimates.tables

    findings, figures = verdict(tables["scores"])
    leading, best = tables["importance"].head(3), tables["scores"].sort("log_loss").row(0, named=True)
    findings += [
        Text(
            "{inputs} carry {share:.0%} of the forest's Gini importance.",
            inputs=leading["input"].to_list(),
            share=leading["gini_share"].sum(),
        ),
        Text("The best probabilities come from the {model} model, with a log loss of {log_loss:.3f}.", **best),
    ]
    return Report(
        Text("Choice of transfer city: the paper's study"),
        [*([GIVES_IT_AWAY] if target else []), *findings, *compared.notes],
        sections,
        tables | {"forecasts": compared.forecasts},
        subtitle=Text("{count:,} cases of {people:,} people", count=len(cases), people=int(cases.people.max()) + 1),
        figures=figures,
        settings={"target": target, "test_from": test_from, "seed": seed} | recorded(chosen),
        simulated=cases.simulated,
    )
