"""The trainer's judgement, without servers."""

import time
from datetime import date
from functools import partial

import numpy as np
import pytest

from citetide.client.control import Agenda, Decision, Declined, Hold, Train, Volume
from citetide.clock import Clock
from citetide.forecasting import fingerprint
from citetide.guard import fault_of, shortfall
from citetide.models.mm import MM
from citetide.settings import Settings
from citetide_services.trainer import choice
from citetide_services.trainer.choice import Chooser
from citetide_services.trainer.schedule import why_train
from tests.scenes import simulated_scene

SETTINGS = Settings()


def decision(**changes):
    fields = {"number": 1, "id": "1-a", "answers": None, "made": time.time(), "as_of": 2020, "day": date(2021, 2, 1)}
    fields |= {"cut": False, "position": 1, "fingerprint": "", "volume": Volume(2150, 1000, 150)}
    return Decision(**fields | {"models": {}, "pinned": [], "notes": [], "papers": {}, "realised": {}} | changes)


@pytest.fixture(scope="module")
def scene():
    return simulated_scene(2000)


class Inflated(MM):
    def fit(self, scene):
        super().fit(scene)
        self.weights["w"] = self.weights["w"] * 8


class Failing(MM):
    def fit(self, scene):
        raise ArithmeticError("diverged")


class Shelf(dict):
    weights = dict.get

    def keep(self, served, weights):
        self[served.version] = weights


def test_the_guard_passes_a_sound_fit_and_names_a_worse_or_absurd_one(scene):
    served = MM(SETTINGS)
    served.fit(scene)
    assert fault_of(served, scene) is None
    assert shortfall(partial(MM, SETTINGS), served.weights, scene) is None
    assert "log error" in shortfall(partial(Inflated, SETTINGS), served.weights, scene)
    served.weights["w"] = served.weights["w"] * 1e9
    assert "for one paper" in fault_of(served, scene)


@pytest.mark.parametrize(
    ("kind", "force", "version", "note"),
    [
        (MM, False, "new", "fitted"),
        (Inflated, False, "old", "worse"),
        (Inflated, True, "new", "fitted"),
        (Failing, True, "old", "broken"),
    ],
)
def test_a_bad_fit_is_served_only_by_force_and_a_broken_one_never(scene, monkeypatch, kind, force, version, note):
    shelf = Shelf()
    first = Chooser(SETTINGS, scene, "old", None, None).choose("mm", shelf)
    monkeypatch.setattr(choice, "new_model", lambda name, settings: kind(settings))
    chooser = Chooser(SETTINGS, scene, "new", decision(models={"mm": first.served}), Train(force=force))
    chosen = chooser.choose("mm", shelf)
    assert chosen.served.version == version
    assert note in chosen.note
    assert np.isfinite(chosen.model.forecast(scene.batch()).mean).all()


def test_a_version_follows_the_closed_years_alone(scene):
    year_end = scene.until(Clock.closing(scene.clock.as_of))
    assert len(year_end.corpus) < len(scene.corpus)
    assert fingerprint(year_end, SETTINGS) == fingerprint(scene, SETTINGS)
    assert fingerprint(scene, Settings(mm_groups=5)) != fingerprint(scene, SETTINGS)


@pytest.mark.parametrize(
    ("changes", "news", "drift", "why"),
    [
        ({}, {}, 0, None),
        ({"made": 0}, {}, 0, None),
        ({}, {2021: 160}, 0.01, None),
        ({"made": 0}, {2021: 160}, 0.01, "the schedule is due"),
        ({}, {2021: 250}, 0.1, "a month has passed"),
        ({}, {2018: 900}, 0, "the corpus has grown"),
        ({}, {2022: 100}, 0.1, "a year has closed"),
        ({"as_of": 2019, "cut": True}, {}, 0, None),
    ],
)
def test_unasked_the_trainer_acts_only_on_news(changes, news, drift, why):
    volume = {2019: 1000, 2020: 1000, 2021: 150} | news
    assert why_train(decision(**changes), volume, drift, bool(news), SETTINGS) == why


def test_of_two_decisions_with_one_number_the_first_holds():
    agenda, request = Agenda(), Train()
    for message in (request, request, decision(answers=request.id), decision(id="1-b"), Declined(request.id, "late")):
        agenda.add(message, 0)
    assert (agenda.decision.id, agenda.requests, agenda.answers[request.id].met) == ("1-a", [], True)


def test_a_hold_ends_when_it_is_lifted_or_runs_out():
    agenda = Agenda()
    for message in (Hold("one", 60), Hold("two", 600), Hold("three", 600), Hold("three", 0)):
        agenda.add(message, 1000)
    assert [agenda.holders(now) for now in (1001, 1061, 1601)] == [{"one", "two"}, {"two"}, set()]
