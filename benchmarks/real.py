"""Score and time railcast beside its peers on the real records, in one run, with the outside scorer.

python benchmarks/real.py [--only delay loadings] [--origins 1] [--no-peers]
"""

import argparse
import json
import shlex
import subprocess
import sys

from harness import DATA, YARDSTICK, peer

FILES = {
    "delay": {
        "runs/gb_norwich_london": "--from 2018-08-01",
        "runs/it_bologna": "--from 2018-02-01",
        "runs/cn_high_speed": "--from 2026-03-01",
    },
    "freight": {"trips/se_freight": "--from 2024-06-15", "trips/it_passenger": "--from 2018-02-01"},
    "occupancy": {"occupancy/cn_train_days": "--from 2015-10-01 --holidays CN"},
    "loadings": {
        "loadings/us_weekly_carloads": "--horizon 8 --holidays US",
        "loadings/br_monthly_tonnes": "--horizon 3 --holidays BR",
        "loadings/tw_daily_passengers": "--horizon 14 --holidays TW",
        "loadings/se_daily_freight_trains": "--horizon 14 --holidays SE",
    },
    "choice": {"choice/canada": "", "choice/swissmetro": "", "choice/air_itineraries": ""},
}
PEERS = {
    "delay": ["boosted"],
    "freight": ["boosted"],
    "occupancy": ["boosted", "knn"],
    "loadings": ["amazon/chronos-2", "ets"],
    "choice": ["boosted"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--origins", default="6", help="how many windows of each loadings file")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    for job in args.only:
        programs = {"railcast": ["--command", shlex.join([sys.executable, "-m", "railcast"])]}
        for name in [] if args.no_peers else PEERS[job]:
            programs[name] = ["--command", shlex.join(map(str, peer())), "--model", name]
        for file, options in FILES[job].items():
            scorer = [sys.executable, YARDSTICK / "score.py", job, DATA / f"{file}.csv.gz", "--origins", args.origins]
            for name, words in programs.items():
                done = subprocess.run([*scorer, *options.split(), *words], stdout=subprocess.PIPE, check=True)
                print(json.dumps({"file": file, "program": name} | json.loads(done.stdout)), flush=True)


if __name__ == "__main__":
    main()
