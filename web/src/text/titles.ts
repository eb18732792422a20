import { flattened, sameSpec } from "../api/specs";
import { count } from "./format";
import { settingInWords } from "./settings";
import { timeSpan } from "./words";

/** For each of a list of runs, the settings that most of those with its title lack. */
export function tellingSettings(specs: unknown[], titles: string[]): string[][] {
  const settings = specs.map((spec) => flattened(spec));
  return titles.map((title, index) => {
    const alike = settings.filter((_, other) => titles[other] === title);
    const own = settings[index];
    const sharing = (path: string) =>
      alike.filter((one) => sameSpec(one.get(path) ?? null, own?.get(path) ?? null));
    return [...new Set(alike.flatMap((one) => [...one.keys()]))].filter(
      (path) => sharing(path).length <= alike.length / 2,
    );
  });
}

/** The settings whose words need the study's unit of time. */
export const isTimeSpan = (path: string) => /^(horizon|(fit\.)?prepare\.step)$/.test(path);

/** A horizon counts in steps, which no screen shows. */
export function titleWith(title: string, spec: unknown, paths: string[], unit?: string | null) {
  const own = flattened(spec);
  const step = Number(own.get("prepare.step") ?? own.get("fit.prepare.step"));
  const inWords = (path: string) => {
    const value = own.get(path) ?? null;
    if (!isTimeSpan(path) || typeof value !== "number") return settingInWords(path, value);
    const span = path === "horizon" ? value * step : value;
    return settingInWords(path, Number.isNaN(span) ? count(value, "step") : timeSpan(span, unit));
  };
  return [title, ...paths.map(inWords)].filter(Boolean).join(" · ");
}

export function distinctTitles<T>(specs: T[], titleOf: (spec: T) => string, unit?: string | null) {
  const titles = specs.map(titleOf);
  return tellingSettings(specs, titles).map((paths, index) =>
    titleWith(titles[index] ?? "", specs[index], paths, unit),
  );
}
