"""Blend behind the one interface of every model."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from citetide.arrays import pack, positions, unpack
from citetide.models.base import (
    ALWAYS,
    HORIZONS,
    LEAST_OUTCOMES,
    Batch,
    Floats,
    Forecasts,
    Model,
    Scene,
    mean_of_early_years,
)
from citetide.models.blend.cohorts import Prospects, cohort_of, place_in_cohorts, survey_cohorts
from citetide.models.blend.distribution import NegativeBinomial
from citetide.models.blend.examples import gather_examples, yearly_baseline
from citetide.models.blend.exposure import OPEN_YEARS, Exposure, exposure, survey_exposure
from citetide.models.blend.groups import directories
from citetide.models.blend.level import at_coming_levels, level_ahead, worth_of, yearly_growth
from citetide.models.blend.network import apply_network, train_network
from citetide.models.blend.record import LOG1P_RATE, record_features
from citetide.models.blend.surroundings import Surroundings, newcomer_features
from citetide.models.blend.trees import Trees, train_trees
from citetide.models.blend.update import Outlook, survey_pace

LOW, HIGH = 0.1, 0.9
CHUNK = 20_000  # papers at a time in a survey
FALLBACK_SHAPE = 1.5
FALLBACK_RATE = 0.25  # citations a year that an interval allows for where MEY gives fewer


class Blend(Model):
    name = "blend"
    uses_open_year = True
    _trees: Trees | None = None  # parsed once for each set of weights

    @property
    def horizons(self) -> tuple[int, ...]:
        return tuple(self.weights["horizons"].tolist())

    @property
    def learned(self) -> bool:
        return "hidden" in self.weights

    @property
    def predictors(self) -> int:
        return len(self.weights["centre"]) if self.learned else 1

    def fit(self, scene: Scene) -> None:
        self.weights = {"horizons": np.array(scene.horizons)}
        examples = gather_examples(scene, _surroundings(scene), worth_of(_growth(scene)))
        if examples and len(examples) >= LEAST_OUTCOMES:
            with threadpool_limits(1, "blas"):  # more threads would sum in another order, and are no faster here
                network = train_network(examples)
                self.weights |= network | train_trees(examples, network)

    def survey(self, scene: Scene) -> None:
        view, growth = _surroundings(scene).at(scene.clock.as_of), _growth(scene)
        self.context = view.tables | directories(scene)
        self.context |= {"features": view.features, "centre": view.centre, "areas": pack(scene.area_names)}
        self.context |= {"worth": worth_of(growth), "level": level_ahead(growth), "pace": survey_pace(scene)}
        chunks = [scene.batch(slice(start, start + CHUNK)) for start in range(0, max(len(scene.corpus), 1), CHUNK)]
        outlooks = [self._outlook(batch) for batch in chunks]
        self.context |= survey_exposure(scene, np.concatenate([one.yearly[:, :OPEN_YEARS] for one in outlooks]))
        parts = []
        for batch, outlook in zip(chunks, outlooks, strict=True):
            to_come = self._to_come(batch, outlook, exposure(batch, self.context))[:, ALWAYS - 1]
            parts.append(np.stack([to_come.mean, to_come.shape]))
        self.context |= survey_cohorts(self._prospects(scene.batch(), NegativeBinomial(*np.hstack(parts))))

    def predict(self, batch: Batch) -> Forecasts:
        histories, as_of, steps = batch.histories, batch.clock.as_of, np.array(self.horizons)
        outlook, exposed = self._outlook(batch), exposure(batch, self.context)
        to_come = widest = self._to_come(batch, outlook, exposed)
        if self.learned:
            surprise = outlook.surprise(exposed, histories.between(as_of + 1))
        else:
            surprise = np.ones(len(batch))
            widest = replace(to_come, mean=np.maximum(to_come.mean, FALLBACK_RATE * (steps - batch.clock.elapsed)))
        seen = histories.yearly(as_of + 1, as_of + steps[-1]).cumsum(1, dtype=np.float64)[:, steps - 1]
        prospects = self._prospects(batch, to_come[:, ALWAYS - 1])
        percentile, cohort_size, top10 = place_in_cohorts(prospects, batch.row >= 0, self.context)
        return Forecasts(
            self.horizons,
            mean=seen + to_come.mean,
            median=seen + to_come.quantile(0.5),
            low=seen + to_come.quantile(LOW),
            high=seen + widest.quantile(HIGH),
            fallback=np.full(len(batch), not self.learned),
            percentile=percentile,
            cohort_size=cohort_size,
            top10_probability=top10,
            expected=outlook.expected(exposed),
            surprise=surprise,
        )

    def _outlook(self, batch: Batch) -> Outlook:
        histories, as_of, horizons = batch.histories, batch.clock.as_of, self.horizons
        if self.learned:
            record = record_features(histories, as_of, self.context["worth"])
            features = np.column_stack([record, self._surrounding_features(batch)])
            if self._trees is None or self._trees.weights is not self.weights:
                self._trees = Trees(self.weights)
            multiple, shape = apply_network(self.weights, features)
            multiple = self._trees.temper(features, multiple)
            yearly = yearly_baseline(record, histories, as_of, np.zeros(horizons[-1]))
            if horizons == HORIZONS:  # years 6 to 10 may be known only of a corpus's first papers, which mislead
                multiple[:, -1] = multiple[:, -2:].min(1)
            yearly *= np.repeat(multiple, np.diff([0, *horizons]), axis=1)
            yearly = at_coming_levels(yearly, self.weights["centre"][LOG1P_RATE], self.context["level"])
        else:
            yearly = np.repeat(mean_of_early_years(histories, as_of)[:, None], horizons[-1], axis=1)
            shape = np.full((len(batch), len(horizons)), FALLBACK_SHAPE)
        # The networks take every new paper to appear in the open year. One that is dated later starts then.
        since = np.arange(horizons[-1]) - np.maximum(histories.year - as_of - 1, 0)[:, None]
        return Outlook(np.take_along_axis(yearly, np.maximum(since, 0), axis=1) * (since >= 0), shape)

    def _surrounding_features(self, batch: Batch) -> Floats:
        new, surveyed = batch.row < 0, self.context["features"]
        features = np.empty((len(batch), surveyed.shape[1]), surveyed.dtype)
        features[~new] = surveyed[batch.row[~new]]
        if new.any():
            areas = [batch.area_names[area] if area >= 0 else None for area in batch.area[new].tolist()]
            features[new] = newcomer_features(batch.newcomers, areas, self.context)
        return features

    def _to_come(self, batch: Batch, outlook: Outlook, exposed: Exposure) -> NegativeBinomial:
        if not self.learned:
            return outlook.remaining(exposed, self.horizons)
        pace = np.ones(len(batch))
        pace[batch.row >= 0] = self.context["pace"][batch.row[batch.row >= 0]]
        return outlook.revised(exposed, self.horizons, batch.histories.between(batch.clock.as_of + 1), pace)

    def _prospects(self, batch: Batch, to_come: NegativeBinomial) -> Prospects:
        surveyed = unpack(self.context["areas"])
        place = positions(batch.area_names, surveyed)
        area = np.append(np.where(place < 0, len(surveyed), place), -1)[batch.area]
        banked = batch.histories.between(0, batch.clock.as_of + ALWAYS)
        return Prospects(cohort_of(area, batch.histories.year), banked, to_come, banked + to_come.mean)


def _surroundings(scene: Scene) -> Surroundings:
    return scene.shared("blend's surroundings", lambda: Surroundings(scene))


def _growth(scene: Scene) -> Floats:
    return scene.shared("blend's growth", lambda: yearly_growth(scene.corpus.histories, scene.clock.as_of))
