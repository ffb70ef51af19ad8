"""Corpora and scenes for tests."""

import msgspec

from citetide.clock import Clock, read_clock
from citetide.corpus import compile_corpus
from citetide.events import event_from
from citetide.forecasting import set_scene
from citetide.ledger import Ledger
from citetide.settings import Settings
from citetide.simulator import simulate


def corpus_of(events):
    """From events or dicts of their fields, which stay as they are."""
    ledger = Ledger()
    ledger.add(event_from(msgspec.to_builtins(event)) for event in events)
    return compile_corpus(ledger.facts()).corpus


def simulated_scene(papers, as_of=None, seed=0):
    corpus = corpus_of(simulate(papers, seed))
    clock = read_clock(corpus) if as_of is None else Clock.parse(str(as_of))
    return set_scene(corpus, clock, Settings(classifier="ibl"), cut=as_of is not None).scene
