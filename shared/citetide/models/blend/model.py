"""Blend behind the one interface of every model."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from citetide.arrays import pack, positions, unpack
from citetide.models.base import ALWAYS, LEAST_OUTCOMES, Batch, Floats, Forecasts, Model, Scene, mean_of_early_years
from citetide.models.blend.cohorts import Prospects, cohort_of, place_in_cohorts, survey_cohorts
from citetide.models.blend.distribution import NegativeBinomial
from citetide.models.blend.examples import gather_examples, yearly_baseline
from citetide.models.blend.exposure import OPEN_YEARS, exposure, survey_exposure
from citetide.models.blend.groups import directories
from citetide.models.blend.level import level_ahead, yearly_growth
from citetide.models.blend.network import apply_network, train_network
from citetide.models.blend.record import record_features
from citetide.models.blend.surroundings import Surroundings, newcomer_features
from citetide.models.blend.update import Outlook, Revision, revise

LOW, HIGH = 0.1, 0.9
CHUNK = 20_000  # papers at a time in a survey
FALLBACK_SHAPE = 1.5
FALLBACK_RATE = 0.25  # citations a year that an interval allows for where MEY gives fewer


class Blend(Model):
    name = "blend"
    uses_open_year = True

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
        examples = gather_examples(scene, _surroundings(scene), _growth(scene))
        if examples and len(examples) >= LEAST_OUTCOMES:
            with threadpool_limits(1, "blas"):  # more threads would sum in another order, and are no faster here
                self.weights |= train_network(examples)

    def survey(self, scene: Scene) -> None:
        view, growth = _surroundings(scene).at(scene.clock.as_of), _growth(scene)
        self.context = {
            "features": view.features,
            "centre": view.centre,
            "growth": growth,
            "level": level_ahead(growth),
        }
        self.context |= view.tables | directories(scene) | {"areas": pack(scene.area_names)}
        chunks = [scene.batch(slice(start, start + CHUNK)) for start in range(0, max(len(scene.corpus), 1), CHUNK)]
        outlooks = [self._outlook(batch) for batch in chunks]
        self.context |= survey_exposure(scene, np.concatenate([one.yearly[:, :OPEN_YEARS] for one in outlooks]))
        revised = (self._revise(batch, one).to_come[:, ALWAYS - 1] for batch, one in zip(chunks, outlooks, strict=True))
        to_come = NegativeBinomial(*np.concatenate([[part.mean, part.shape] for part in revised], axis=1))
        self.context |= survey_cohorts(self._prospects(scene.batch(), to_come))

    def predict(self, batch: Batch) -> Forecasts:
        as_of, steps = batch.clock.as_of, np.array(self.horizons)
        revision = self._revise(batch, self._outlook(batch))
        seen = batch.histories.yearly(as_of + 1, as_of + steps[-1]).cumsum(1, dtype=np.float64)[:, steps - 1]
        spread = revision.to_come
        if not self.learned:
            spread = replace(spread, mean=np.maximum(spread.mean, FALLBACK_RATE * (steps - batch.clock.elapsed)))
        prospects = self._prospects(batch, revision.to_come[:, ALWAYS - 1])
        percentile, cohort_size, top10 = place_in_cohorts(prospects, batch.row >= 0, self.context)
        return Forecasts(
            self.horizons,
            mean=seen + revision.to_come.mean,
            median=seen + revision.to_come.quantile(0.5),
            low=seen + revision.to_come.quantile(LOW),
            high=seen + spread.quantile(HIGH),
            fallback=np.full(len(batch), not self.learned),
            percentile=percentile,
            cohort_size=cohort_size,
            top10_probability=top10,
            expected=revision.expected,
            surprise=revision.surprise,
        )

    def _outlook(self, batch: Batch) -> Outlook:
        histories, as_of, horizons = batch.histories, batch.clock.as_of, self.horizons
        if self.learned:
            record = record_features(histories, as_of, self.context["growth"])
            multiple, shape = apply_network(self.weights, np.column_stack([record, self._surrounding_features(batch)]))
            yearly = yearly_baseline(record, histories, as_of, self.context["level"][: horizons[-1]])
            yearly *= np.repeat(multiple, np.diff([0, *horizons]), axis=1)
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

    def _revise(self, batch: Batch, outlook: Outlook) -> Revision:
        as_of = batch.clock.as_of
        exposed = exposure(batch.histories, as_of, batch.clock.day, self.context)
        revision = revise(outlook, batch.histories.between(as_of + 1), exposed, self.horizons)
        return revision if self.learned else replace(revision, surprise=np.ones(len(batch)))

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
