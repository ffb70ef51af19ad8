"""Titles and abstracts in a made-up language, where areas and topics have words of their own."""

from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from citetide.simulator.literature import TOPICS

TITLE_WORDS, ABSTRACT_WORDS = 6, 30
COMMON_WORDS, AREA_WORDS, TOPIC_WORDS = 20_000, 400, 100
# The shares of a paper's words from its topic, its area and one other topic anywhere. The rest are common.
_MIX = np.cumsum([0.1, 0.12, 0.1])


class Writer:
    def __init__(self, areas: int, rng: Generator) -> None:
        self._rng, self._areas = rng, areas
        syllables = np.array(["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")], object)
        size = COMMON_WORDS + areas * (AREA_WORDS + TOPICS * TOPIC_WORDS)
        parts = np.unravel_index(rng.choice(len(syllables) ** 3, size, replace=False), (len(syllables),) * 3)
        self._words = syllables[parts[0]] + syllables[parts[1]] + syllables[parts[2]]

    def texts(self, topic: NDArray[np.intp]) -> list[tuple[str, str]]:
        """A title and an abstract for each paper."""
        shape = len(topic), TITLE_WORDS + ABSTRACT_WORDS
        topics_start = COMMON_WORDS + self._areas * AREA_WORDS
        other = self._rng.choice(self._areas * TOPICS, len(topic))
        own_area = COMMON_WORDS + topic // TOPICS * AREA_WORDS
        starts = [topics_start + topic * TOPIC_WORDS, own_area, topics_start + other * TOPIC_WORDS, 0 * topic]
        source = np.searchsorted(_MIX, self._rng.random(shape))
        size = np.array([TOPIC_WORDS, AREA_WORDS, TOPIC_WORDS, COMMON_WORDS])
        rank = np.exp(self._rng.random(shape) * np.log(size)[source]).astype(int) - 1  # Zipf's law
        words = self._words[np.take_along_axis(np.column_stack(starts), source, 1) + rank].tolist()
        return [(" ".join(one[:TITLE_WORDS]).capitalize(), " ".join(one[TITLE_WORDS:]).capitalize()) for one in words]
