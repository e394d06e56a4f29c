"""Makes the report of a history."""

import gc
from collections.abc import Iterator
from hashlib import blake2s
from statistics import median

import msgspec

from edgerec.home.action import Action
from edgerec.importers.history import History
from edgerec.recommend.model_file import Scorer
from edgerec.recommend.trust import Trust, is_hidden
from edgerec.report import words
from edgerec.report.accuracy import accuracy
from edgerec.report.automation import as_yaml, named
from edgerec.report.change_index import ChangeIndex
from edgerec.report.habit import Cue, Habit, Step, SunTime
from edgerec.report.habit_search import HabitSearch
from edgerec.report.maps import week_maps
from edgerec.report.offers import HabitFinding, OfferSearch
from edgerec.report.overrides import Automated, automation_uses, find_automated, undoing_times
from edgerec.report.page import fragment, style
from edgerec.report.records import AutomatedAction, DescribedHabit, Offer, Report
from edgerec.report.remedies import find_remedy
from edgerec.report.sentences import Sentences
from edgerec.report.steadiness import MAX_UNWANTED, MIN_DAYS, MIN_SHARE
from firmware_bridge.codes import is_shaped_like_a_code

_UNSTEADY_SHOWN = 12
_PART_OF_DAY = 6 * 3600  # a timed offer keeps its id while its time stays within one such part
_FIRST_PART = 3 * 3600  # parts start at this time of day, so that none is cut at midnight


def build_report(
    history: History, model: Scorer, *, trust: Trust | None = None, all_changes: bool = False
) -> Report:
    """Takes seconds, and a minute for a large home's year. Raises `TooLittleHistory` if there is no event."""
    history.require_events()
    index = ChangeIndex(history, all_changes=all_changes)
    scores = accuracy(index, model)
    gc.collect()  # frees the home that was replayed, whose memory the analysis needs
    analysis = Analysis(index, trust or Trust())
    report = Report(
        scores if isinstance(scores, str) else scores.verdict,
        analysis.offers(),
        analysis.described(),
        analysis.automated_actions(),
        automation_uses(index, analysis.automated),
    )
    maps = week_maps(index, analysis.sentences.name)
    html = fragment(report, index, None if isinstance(scores, str) else scores, maps)
    return msgspec.structs.replace(report, html=html, css=style())


class Analysis:
    """A history's habits and automations, which it words as the report's records."""

    def __init__(self, index: ChangeIndex, trust: Trust) -> None:
        self.index, self._trust = index, trust
        self.sentences = Sentences(index)
        self.automated = find_automated(index)
        devices = [key for key in index.log.courses if self._may_name(key)]
        self._search = HabitSearch(index, devices, undoing_times(self.automated))
        actions = [action for action in index.by_people if self._may_describe(action)]
        self.findings = OfferSearch(index, self._search, trust, actions).findings()

    def offers(self) -> list[Offer]:
        offers: dict[str, Offer] = {}
        for finding in self.findings:
            if finding.config and (test := finding.tested):
                sentence = self.sentences.habit(finding.habit)
                description = f"Offered by edgerec. In its test, {test.hits} of {test.runs} runs were wanted."
                config = named(finding.config, sentence, description)
                key = next(key for key in _ids(finding.habit) if key not in offers)
                figures = test.runs, test.hits, round(test.unwanted_per_week, 2), len(test.times) - test.runs
                offers[key] = Offer(
                    key,
                    sentence,
                    self.sentences.steps(finding.habit),
                    config,
                    as_yaml(config),
                    *figures,
                    *test.period,
                )
        return list(offers.values())

    def described(self) -> list[DescribedHabit]:
        others = [finding for finding in self.findings if not finding.config]
        shown = sum(finding.steady for finding in others) + _UNSTEADY_SHOWN
        return [self._described(finding) for finding in others[:shown]]

    def automated_actions(self) -> list[AutomatedAction]:
        """The most often undone first."""
        known = self.index.home.devices.by_key
        entries = [entry for entry in self.automated if entry.action.device in known]
        actions = [
            self._automated(entry) for entry in entries if not is_shaped_like_a_code(entry.action.state)
        ]
        return sorted(actions, key=lambda one: (one.undone, one.runs, one.last_run), reverse=True)

    def _may_name(self, key: str) -> bool:
        device = self.index.device(key)
        return not (device.own or device.duplicate_of or device.retired or is_hidden(self.index.home, device))

    def _may_describe(self, action: Action) -> bool:
        """Only what a list may show: nothing guarded, hidden or answered with Never, and no code."""
        home, stated = self.index.home, self.index.states[action].action
        if is_shaped_like_a_code(action.state) or not self._may_name(action.device):
            return False
        return all(self._trust.may_list(home, form) for form in (action, stated))

    def _described(self, finding: HabitFinding) -> DescribedHabit:
        test = finding.tested or finding.found
        if finding.obstacle:
            why = f"Not offered, because {finding.obstacle}."
        elif finding.tested is None:
            why = f"It can be tested once there are {MIN_DAYS} days of history."
        elif test.runs and test.share < MIN_SHARE:
            why = "Too many of its runs would have been unwanted."
        elif test.unwanted_per_week > MAX_UNWANTED:
            why = f"It would have run unwanted {words.times(round(test.unwanted_per_week + 0.49))} a week."
        else:
            why = "It has not held often or long enough to be sure."
        figures = test.runs, test.hits, round(test.unwanted_per_week, 2)
        return DescribedHabit(
            self.sentences.habit(finding.habit),
            self.sentences.steps(finding.habit),
            *figures,
            bool(finding.tested),
            finding.steady,
            why,
        )

    def _automated(self, entry: Automated) -> AutomatedAction:
        index, sentences = self.index, self.sentences
        recent, overridden = entry.recent(index), entry.is_overridden(index)
        waits = [run.undone_at - run.time for run in recent if run.undone_at]
        remedy = find_remedy(index, self._search.conditions, entry) if overridden else None
        return AutomatedAction(
            sentence=sentences.step(Step(entry.action))
            + (f" {sentences.timing(entry.rule)}" if entry.rule else ""),
            name=sentences.name(index.device(entry.source)) if entry.source else None,
            guessed=entry.action.device not in index.log.by_automations,
            runs=len(recent),
            undone=len(waits),
            overridden=overridden,
            last_run=entry.runs[-1].time,
            last_undone=max((run.undone_at for run in entry.runs if run.undone_at), default=None),
            usual_wait=median(waits) if waits else None,
            remedy=sentences.remedy(remedy) if remedy else None,
        )


def _ids(habit: Habit) -> Iterator[str]:
    """The habit's id, then others in case it is taken. Minutes and conditions drift, so they don't count."""
    trigger = habit.trigger
    if isinstance(trigger, Cue | SunTime):
        occasion: object = trigger.device, trigger.state
    else:
        occasion = (trigger.at - _FIRST_PART) % (4 * _PART_OF_DAY) // _PART_OF_DAY
    steps = sorted(action.name for action in habit.actions)
    for attempt in range(100):
        yield blake2s(msgspec.json.encode([occasion, steps, attempt]), digest_size=6).hexdigest()
