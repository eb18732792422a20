// Sentences for the methods section of a paper that several kinds of result share.
import type { Dataset, Notice, Training, Units } from "../api/types";
import { count, joined, number, percent } from "../text/format";
import { scaleMethod, stepLength } from "../text/words";

const LEARNERS = {
  linear: "response curves and ridge regression",
  boosted_linear: "boosted linear regression with screened interactions",
  boosted_trees: "gradient-boosted trees",
};

export const softwareSentence = (version: string) =>
  `We used taxashift ${version}, which builds on the transfer function method of mbtransfer ` +
  "(Sankaran and Jeganathan, PLOS Computational Biology 20(6): e1012196, 2024).";

export function trainingSentences(
  dataset: Dataset,
  training: Training,
  units: Units & { notices: Notice[] },
): string {
  const { prepare, model } = training;
  const covariates = prepare.covariates ?? [];
  return [
    `The study had ${count(dataset.num_samples, "sample")} from ` +
      `${count(dataset.num_subjects, "subject")}.`,
    prepare.subjects && `Models were trained on ${count(prepare.subjects.length, "subject")}.`,
    prepare.until != null && `Samples after time ${number(prepare.until)} were not trained on.`,
    units.notices.some(({ code }) => code === "depth_thinned") &&
      "Counts were thinned binomially to an even depth.",
    dataset.has_loads && "Measured total loads turned the abundances into absolute amounts.",
    prepare.rank && `Taxa were summed to the ${prepare.rank} rank.`,
    `Taxa present in at least ${percent(prepare.min_prevalence)} of the samples were kept. ` +
      `Abundances were ${scaleMethod(units.scale)}, and placed on a grid with steps of ` +
      `${stepLength(units)}; interpolated values were never training targets.`,
    `Each taxon was modelled by ${LEARNERS[model.learner ?? "linear"]} on ` +
      joined([
        count(model.abundance_lags ?? 0, "abundance lag"),
        count(model.intervention_lags ?? 0, "intervention lag"),
        ...covariates.map((name) => `the covariate ${name}`),
      ]) +
      ".",
  ]
    .filter(Boolean)
    .join(" ");
}
