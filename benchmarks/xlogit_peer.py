"""Fit xlogit's multinomial logit to a choices table, and print the fit's own seconds and log-likelihood.

python benchmarks/xlogit_peer.py choices.csv
"""

import sys
import time

import pandas as pd
from xlogit import MultinomialLogit

table = pd.read_csv(sys.argv[1])
inputs = [name for name in table.columns if name not in ("case", "option", "chosen")]
# xlogit wants every option in every case, with a mark on those that were on offer.
every = pd.MultiIndex.from_product([table["case"].unique(), table["option"].unique()], names=["case", "option"])
table = table.set_index(["case", "option"]).assign(available=1).reindex(every, fill_value=0).reset_index()

start, model = time.perf_counter(), MultinomialLogit()
keys = {"alts": table["option"], "ids": table["case"], "avail": table["available"]}
model.fit(table[inputs], table["chosen"], inputs, **keys, fit_intercept=True, robust=True, verbose=0)
print(time.perf_counter() - start, model.loglikelihood)
