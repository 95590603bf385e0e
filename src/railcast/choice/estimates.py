"""A fitted logit as tables: coefficients, fit, value of time and elasticities."""

import math

import numpy as np
import polars as pl

from railcast.choice import roles
from railcast.choice.inputs import Inputs
from railcast.choice.models.logit import CONSTANT, Logit
from railcast.language import Text
from railcast.report import Report, Section, View
from railcast.store import About

# A coefficient whose standard error is this much utility across its input's span has run off towards infinity.
UNBOUNDED = 15


def logit_report(logit: Logit, inputs: Inputs, about: About) -> Report:
    tables = {
        "coefficients": coefficients(logit, inputs),
        "fit": fit_statistics(logit),
        "value_of_time": value_of_time(logit, inputs),
        "elasticities": elasticities(logit, inputs),
    }
    captions = {
        "coefficients": Text("Coefficients, per unit of each input"),
        "fit": Text("Fit"),
        "value_of_time": Text("Value of time, in the fare's unit"),
        "elasticities": Text("Elasticities: the % change of a share when one option's input rises by 1%"),
    }
    views = [View(name, caption, rows=60) for name, caption in captions.items() if tables[name].height]
    section = Section(Text("The logit's estimates"), views=views)
    findings = _findings(logit, inputs, tables)
    return Report(section.title, findings, [section], tables, settings=about.settings, simulated=about.simulated)


def coefficients(logit: Logit, inputs: Inputs) -> pl.DataFrame:
    """One row per coefficient.

    term: the input, `input=category`, `input=?` for a missing value, or `constant`.
    option: null where all options share it.
    estimate, std_error, robust_std_error: in utility per unit of the input.
    person_std_error: robust also to one person's answers being alike. Only if some person has several cases.
    robust_z, p_value: of the test that the coefficient is zero, from the last of those errors.
    """
    errors = {"std_error": logit.covariance, "robust_std_error": logit.robust_covariance}
    if 1 < logit.people < logit.cases:
        errors["person_std_error"] = logit.person_covariance
    errors = {name: np.sqrt(np.diag(covariance).clip(1e-300)) for name, covariance in errors.items()}
    z = logit.coefficients / [*errors.values()][-1]
    names = {
        "term": [inputs.terms[term].name if term >= 0 else CONSTANT for term in logit.terms],
        "option": pl.Series(
            [inputs.options[option] if option >= 0 else None for option in logit.options], dtype=pl.String
        ),
    }
    tests = {"robust_z": z, "p_value": [round(math.erfc(abs(own) / math.sqrt(2)), 4) for own in z]}
    return pl.DataFrame(names | {"estimate": logit.coefficients} | errors | tests)


def fit_statistics(logit: Logit) -> pl.DataFrame:
    """One row. The null log-likelihood is that of equal shares, and `rho_squared` is McFadden's."""
    count = len(logit.coefficients)
    return pl.DataFrame(
        {
            "cases": [logit.cases],
            "coefficients": count,
            "log_likelihood": logit.log_likelihood,
            "null_log_likelihood": logit.null_log_likelihood,
            "rho_squared": 1 - logit.log_likelihood / logit.null_log_likelihood,
            "aic": 2 * count - 2 * logit.log_likelihood,
            "bic": count * math.log(logit.cases) - 2 * logit.log_likelihood,
        }
    )


def value_of_time(logit: Logit, inputs: Inputs) -> pl.DataFrame:
    """One row per time, fare and, where coefficients are per option, option.

    value_of_time, robust_std_error: fare per `per`, which is an hour, or a unit of the time if its name gives none.
    """

    def places(names: list[str]) -> list[tuple[int, str, int]]:
        own = [(index, inputs.terms[term]) for index, term in enumerate(logit.terms) if term >= 0]
        wanted = set(names) & set(inputs.burdens)
        return [
            (index, term.input, logit.options[index]) for index, term in own if term.is_number and term.input in wanted
        ]

    rows = []
    for time, time_name, time_option in places(inputs.times):
        for fare, fare_name, fare_option in places(inputs.fares):
            if time_option != fare_option and min(time_option, fare_option) >= 0:
                continue
            option, pair = max(time_option, fare_option), [time, fare]
            units, per = (60, "hour") if roles.in_minutes(time_name) else (1, "unit")
            ratio = logit.coefficients[time] / logit.coefficients[fare]
            slope = np.array([1, -ratio]) / logit.coefficients[fare]
            error = math.sqrt(max(slope @ logit.errors[np.ix_(pair, pair)] @ slope, 0))
            rows.append(
                (
                    time_name,
                    fare_name,
                    inputs.options[option] if option >= 0 else None,
                    per,
                    ratio * units,
                    error * units,
                )
            )
    texts = dict.fromkeys(("time_input", "fare_input", "option", "per"), pl.String)
    return pl.DataFrame(rows, texts | dict.fromkeys(("value_of_time", "robust_std_error"), pl.Float64), orient="row")


def elasticities(logit: Logit, inputs: Inputs) -> pl.DataFrame:
    """One row per option's input and affected option: the % change of its share when that input rises by 1%."""
    rows = [
        (name, inputs.options[changed], inputs.options[affected], float(value))
        for name, matrix in logit.elasticities.items()
        for (changed, affected), value in np.ndenumerate(matrix)
    ]
    texts = dict.fromkeys(("input", "changed_option", "affected_option"), pl.String)
    return pl.DataFrame(rows, texts | {"elasticity": pl.Float64}, orient="row")


def _findings(logit: Logit, inputs: Inputs, tables: dict[str, pl.DataFrame]) -> list[str]:
    fit = tables["fit"].row(0, named=True)
    findings: list[str] = [
        Text("The logit's log-likelihood is {log_likelihood:.3f} on {cases:,} cases (rho² {rho_squared:.3f}).", **fit)
    ]
    for row in tables["value_of_time"].filter(pl.col("option").is_null()).iter_rows(named=True):
        findings.append(
            Text(
                "An hour of {time_input} is worth {value_of_time:,.2f} of {fare_input} "
                "(standard error {robust_std_error:,.2f}).",
                **row,
            )
            if row["per"] == "hour"
            else Text(
                "A unit of {time_input} is worth {value_of_time:,.3f} of {fare_input} "
                "(standard error {robust_std_error:,.3f}).",
                **row,
            )
        )
    for name in (name for name in inputs.burdens if name in logit.elasticities):
        own = [
            f"{option} {value:z.2f}"
            for option, value in zip(inputs.options, np.diag(logit.elasticities[name]), strict=True)
        ]
        findings.append(
            Text("Elasticity of each option's share to its own {column}: {values}.", column=name, values=own[:8])
        )
    terms = [inputs.terms[term] if term >= 0 else None for term in logit.terms]
    spans = [min(term.highest - term.lowest, 6 * term.spread) if term else 0 for term in terms]
    loose = tables["coefficients"].filter(np.sqrt(np.diag(logit.covariance)) * spans > UNBOUNDED)["term"]
    if len(loose):
        findings.append(
            Text(
                "Some choices follow perfectly from {terms}, so those coefficients have no finite estimate.",
                terms=loose.unique(maintain_order=True).to_list(),
            )
        )
    return findings
