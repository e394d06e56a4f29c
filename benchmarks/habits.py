"""Whether the report finds planted habits, offers none where there are none, and its offers then hold.

    python -m benchmarks.habits [--first-seed N] [--homes N] [--weeks N] [HISTORY ...]

Settings are chosen on seeds below 3000, and reported on those from 3000 on. Offers are made from the first
weeks, and run over the following four by an interpreter that shares no code with the back-test.
"""

import argparse
import random
from bisect import bisect_left
from collections import Counter
from datetime import UTC

from edgerec.home.clock import DAY
from edgerec.importers.history import History, load_history
from edgerec.recommend.trust import Trust
from edgerec.report.backtest import Period, backtest
from edgerec.report.build import Analysis
from edgerec.report.change_index import ChangeIndex
from edgerec.simulation.simulate import FAMILY, MONDAY, simulate
from tests.support.automation_runner import run_automation, steps_of
from tests.support.habit_homes import CONDITIONAL, PLAIN, HabitHome

MONTH = 28 * DAY
COVERED = 0.7  # a habit is found if offers run at this share of the times that people follow it


def analysed(events, until, zone=UTC, allow=()):
    history = History("benchmark", [event for event in events if event.time < until], zone)
    return Analysis(ChangeIndex(history), Trust(allow))


def holds(runs, wanted):
    return int(wanted >= 0.8 * runs and runs - wanted <= 4)


def covers(runs, habit, since):
    times, reach = [time for time in habit.times if time >= since], 1800 if habit.timed else 300
    near = sum(
        any(run <= time + reach for run in runs[bisect_left(runs, time - reach) :][:1]) for time in times
    )
    return near >= COVERED * len(times)


def planted(seeds, weeks, verbose):
    counts = Counter()
    for seed in seeds:
        rng, cut = random.Random(seed), MONDAY + weeks * 7 * DAY
        kinds = [*rng.sample(PLAIN, 3), *rng.sample(CONDITIONAL, 4)]
        unsteady = rng.sample(PLAIN + CONDITIONAL, 3)
        home = HabitHome(seed, weeks * 7 + 28, kinds, unsteady, stated=seed % 2)
        analysis, ran = analysed(home.events, cut), {}
        for offer in analysis.offers():
            runs = run_automation(offer.config, home.events, cut, cut + MONTH - 3600)
            changing, wanted = sum(run.changes for run in runs), sum(run.wanted for run in runs)
            counts.update({"offers": 1, "held": holds(changing, wanted), "runs": changing, "wanted": wanted})
            if verbose and not holds(changing, wanted):
                print(seed, "did not hold:", offer.sentence, offer.wanted, offer.runs, wanted, changing)
            for step in steps_of(offer.config):
                ran[step] = sorted([*ran.get(step, ()), *(run.time for run in runs)])
        for habit in home.habits:
            runs = ran.get((habit.device, habit.state), [])
            found = covers(runs, habit, cut) if habit.steady else bool(runs)
            groups = (habit.kind, "plain" if habit.kind in PLAIN else "conditional", "steady")
            for group in groups if habit.steady else ("unsteady",):
                counts.update({(group, "planted"): 1, (group, "found"): found})
            if verbose and habit.steady and not found:
                name = habit.device.removeprefix("light.p").replace("_", " ")
                told = [
                    one for one in (*analysis.offers(), *analysis.described()) if f"P{name} " in one.sentence
                ]
                print(seed, "missed:", habit.kind, [(one.sentence, one.wanted, one.runs) for one in told])
    for group in (*PLAIN, *CONDITIONAL, "plain", "conditional", "steady", "unsteady"):
        print(f"{group:12} found {counts[group, 'found']} of {counts[group, 'planted']}")
    print(
        f"held next month: {counts['held']} of {counts['offers']} offers, "
        f"with {counts['wanted']} of {counts['runs']} runs wanted"
    )


def without_habits(seeds, weeks):
    homes = (HabitHome(seed, weeks * 7, lamps=25, stated=seed % 2) for seed in seeds)
    offers = [offer.sentence for home in homes for offer in analysed(home.events, float("inf")).offers()]
    print(f"homes without habits: {len(offers)} offers in {len(seeds)} homes", *offers, sep="\n  ")


def next_month(history, cuts, verbose, allow=()):
    """For homes with no known truth. The report's own back-test judges.

    A steady habit that lacks only an entity id counts as an offer, since the real homes have none.
    Nor have they classes, so all their devices are allowed.
    """
    counts = Counter()
    for cut in cuts:
        later = ChangeIndex(History("", [e for e in history.events if e.time < cut + MONTH], history.zone))
        analysis = analysed(history.events, cut, history.zone, allow)
        for finding in analysis.findings:
            if finding.config or (finding.steady and "knows no" in finding.obstacle):
                try:
                    test = backtest(later, finding.habit, Period(cut, later.end))
                except KeyError:
                    counts["renamed or removed"] += 1
                    continue
                counts.update(
                    {"offers": 1, "held": holds(test.runs, test.hits), "runs": test.runs, "wanted": test.hits}
                )
                if verbose:
                    print(
                        " ",
                        "held" if holds(test.runs, test.hits) else "FAILED",
                        finding.found.hits,
                        finding.found.runs,
                        end="",
                    )
                    print(
                        " ",
                        analysis.sentences.habit(finding.habit),
                        finding.tested.hits,
                        finding.tested.runs,
                        test.hits,
                        test.runs,
                    )
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "histories", nargs="*", help="Real homes, in Europe/Berlin. They replace the generated ones."
    )
    parser.add_argument("--first-seed", type=int, default=3000)
    parser.add_argument("--homes", type=int, default=20)
    parser.add_argument("--weeks", type=int, default=12)
    parser.add_argument("--simulator", action="store_true", help="Use the simulator's family.")
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.homes)
    for path in args.histories:
        history = load_history(path, "Europe/Berlin")
        first, last = history.events[0].time, history.events[-1].time
        cuts = range(int(first + MONTH / 2), int(last - MONTH / 2), int(MONTH / 2))
        print(path, f"{len(cuts)} cuts:", dict(next_month(history, cuts, args.verbose, ["*"])))
    if args.simulator:
        homes = (History("", simulate(seed, args.weeks * 7 + 28, FAMILY), UTC) for seed in seeds)
        counts = sum(
            (next_month(home, [MONDAY + args.weeks * 7 * DAY], args.verbose) for home in homes), Counter()
        )
        print("simulator:", dict(counts))
    elif not args.histories:
        planted(seeds, args.weeks, args.verbose)
        without_habits(seeds, args.weeks)


if __name__ == "__main__":
    main()
