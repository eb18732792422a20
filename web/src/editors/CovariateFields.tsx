import type { Api, Covariate, Training } from "../api/types";
import { type Study, useStudy } from "../study/context";
import { JOB_LABELS } from "../text/settings";
import { NumberField, plainOptions, SelectField } from "../ui/fields";

type Value = number | string;
export type Moderator = NonNullable<Api["Moderator"]>;

/** The covariates that vary between subjects, other than the cage. */
export const hostFactors = ({ dataset }: Study) =>
  dataset.covariates.filter(
    ({ name, levels, min, max }) =>
      name !== dataset.group && (levels ? levels.length > 1 : min !== max),
  );

/** Two levels, or the quartiles. */
export function usualValues({ timeline }: Study, covariate: Covariate): Value[] {
  if (covariate.type === "categorical") return covariate.levels?.slice(0, 2) ?? [];
  const quartiles = (timeline.covariate_quartiles[covariate.name] ?? []).map((value) =>
    Number((value ?? 0).toPrecision(3)),
  );
  return quartiles[0] === quartiles[1] ? [covariate.min ?? 0, covariate.max ?? 1] : quartiles;
}

/** The model must hold a covariate that a question is about. */
export function withCovariates(prepare: Training["prepare"], names: string[]) {
  return { ...prepare, covariates: [...new Set([...(prepare.covariates ?? []), ...names])] };
}

/** Undoes withCovariates, so that a covariate does not outlast the question that brought it in. */
export function withoutCovariates(training: Training, names: (string | undefined)[]): Training {
  const covariates = training.prepare.covariates?.filter((name) => !names.includes(name));
  return { ...training, prepare: { ...training.prepare, covariates } };
}

interface ValueProps {
  label: string;
  covariate: Covariate;
  value: Value | undefined;
  onChange: (value: Value) => void;
}

export function CovariateValue({ covariate, value, ...rest }: ValueProps) {
  return covariate.type === "categorical" ? (
    <SelectField {...rest} value={String(value)} options={plainOptions(covariate.levels ?? [])} />
  ) : (
    <NumberField {...rest} value={Number(value)} />
  );
}

interface ModeratorProps {
  moderator: Moderator | null;
  /** The text of the choice of none; left out, one must be chosen. */
  none?: string;
  onChange: (moderator: Moderator | null) => void;
}

export function ModeratorFields({ moderator, none, onChange }: ModeratorProps) {
  const study = useStudy();
  const factors = hostFactors(study);
  const chosen = factors.find(({ name }) => name === moderator?.covariate);
  const options = factors.map((factor) => [factor, factor.name] as const);
  return (
    <>
      <SelectField<Covariate | undefined>
        label={JOB_LABELS["moderator.covariate"]}
        value={chosen}
        options={none === undefined ? options : [[undefined, none], ...options]}
        onChange={(next) =>
          onChange(next ? { covariate: next.name, values: usualValues(study, next) } : null)
        }
      />
      {moderator &&
        chosen &&
        ([1, 0] as const).map((side) => (
          <CovariateValue
            key={side}
            label={side === 1 ? "Hosts with" : "Against those with"}
            covariate={chosen}
            value={moderator.values[side]}
            onChange={(value) =>
              onChange({ ...moderator, values: moderator.values.with(side, value) })
            }
          />
        ))}
    </>
  );
}
