// The server's messages, with the names of controls in place of those of fields. A test reads every
// message in the server's sources, and fails if one of the API's names gets through.
import { flattened, sameSpec } from "../api/specs";
import { capitalised } from "./format";
import {
  choicesAt,
  JOB_LABELS,
  labelAt,
  lookUp,
  settingInWords,
  TRANSFORM_NAMES,
} from "./settings";
import { LEARNERS } from "./words";

/** Advice that is written as JSON, or names what the screen has a button or a box for. */
const PHRASES: [RegExp, string][] = [
  [/ When did the treatment begin\? Give it as .*/, " Or is it the sequence of a crossover?"],
  [/, as in \{".*\]\}/, ""],
  [/give columns\.group as a list with/, "revise the study, and beside columns.group choose"],
  [/leave out `after`/, "say that it holds each sample's state"],
  [/has `until`, and so needs `after`/, "has an end, and so needs a start"],
  [/set id_pattern or columns\./, "set id_pattern, or choose the columns."],
  [/an id_pattern/, "id_pattern,"],
  [/ Set (scale|orientation|date_order)\.$/, " Which is it?"],
  [/with the scale absolute/, "as absolute amounts"],
  [/ and counterfactuals /, " and what-ifs "],
  [/ as `current`/, ""],
  [/set empty_as_zero to true/, "read them as zero"],
  [/; keep_organelles keeps them/, "; tick keep_organelles to keep them"],
  [/ Set prepare\.adjust to \[\] to see them without\./, ""],
  [/With prepare\.adjust set to \[\]/, "Without adjusting"],
  [/A selection needs `group` set to it, or to null/, "You are asked about it before the analysis"],
  [/(?<=false findings\. ).* or set group to null.*/, "Say whether subjects share cages."],
  [/ Name one in treated, as in \{.*/, " Choose the question."],
  [/^moderator\.values must be/, "The hosts to compare must have"],
  [/Take a longer horizon or/, "Look further ahead, or take"],
  [/and `shift` on/, "and the box that judges each taxon against the typical one"],
  [/; each taxon's `causal` says which/, "; the table marks them with ‡"],
  [
    /With randomised, (.*) Set it to false\./,
    "If the arms count as drawn by lot, $1 Untick that box.",
  ],
  [/Leave prepare\.transform out/, "Leave prepare.transform to suit the data"],
  [/or `prepare` left it out/, "or the settings left it out"],
  [/the fit's prepare\./, "prepare."],
  [
    /^prepare\.subjects, until, exclude and min_reads leave/,
    "The chosen subjects, times and reads leave",
  ],
  [
    /so min_prevalence \S+ leaves none\. A value of (\S+) or less/,
    "so none is left. A share of $1 or less",
  ],
];

/** Names of the API for values, wherever they stand. */
const VALUES: Record<string, string> = { ...LEARNERS, ...TRANSFORM_NAMES };

const PATH = String.raw`interventions\[\d+\]\.\w+|[a-z]+(?:[._][a-z]+)+`;
/** These are plain words too, and name a setting only after "set" or "in". */
const WORD = String.raw`(?<=[Ss]et )(?:scale|orientation|level|encoding|sheet|align)|(?<= in )categorical`;
const MENTION = new RegExp(String.raw`\b(${PATH}|${WORD})\b|\x60(\w+)\x60`, "g");

const jobLabelAt = (field: string) => lookUp(JOB_LABELS, field.replace(/^fit\.|\[\d+\]/g, ""));

/** A field that has no control, in plain words. */
const spelt = (field: string) =>
  capitalised(
    field
      .replace(/^(fit\.)?(prepare\.|model\.(settings\.)?)?/, "")
      .replace(/\[(\d+)\]/g, (_, index: string) => ` ${Number(index) + 1}`)
      .replaceAll(".", ", ")
      .replaceAll("_", " "),
  );

const nameAt = (field: string) => labelAt(field) ?? jobLabelAt(field) ?? spelt(field);

/** `field` is the fault's, with which a refusal of a value begins. */
export function inScreenWords(message: string, field?: string): string {
  let choices: Record<string, string> | undefined;
  const plain = PHRASES.reduce((text, [from, to]) => text.replace(from, to), message);
  const opens = field && plain.startsWith(`${field} `);
  const named = plain
    .slice(opens ? field.length : 0)
    .replace(/(?<=\blearner )"?linear\b"?/g, `“${LEARNERS.linear}”`)
    .replace(MENTION, (whole, bare?: string, ticked?: string) => {
      const path = bare ?? ticked ?? "";
      const label = labelAt(path) ?? jobLabelAt(path) ?? lookUp(VALUES, path);
      choices ??= choicesAt(path);
      return label ? `“${label}”` : whole;
    })
    .replace(/(?<= to )"?(\w+)"?/g, (whole, value: string) => {
      const name = lookUp(choices, value);
      return name ? `“${name}”` : whole;
    });
  return opens ? `“${nameAt(field)}”${named}` : named;
}

/** Titles for a list of runs. Among those of one title, each gains the settings that most lack. */
export function distinctTitles<T>(
  specs: T[],
  titleOf: (spec: T, index: number) => string,
): string[] {
  const titles = specs.map(titleOf);
  const settings = specs.map((spec) => flattened(spec));
  return titles.map((title, index) => {
    const alike = settings.filter((_, other) => titles[other] === title);
    const own = settings[index];
    const mine = (path: string) => own?.get(path) ?? null;
    const sharing = (path: string) =>
      alike.filter((one) => sameSpec(one.get(path) ?? null, mine(path)));
    const telling = [...new Set(alike.flatMap((one) => [...one.keys()]))]
      .filter((path) => sharing(path).length <= alike.length / 2)
      .map((path) => settingInWords(path, mine(path)));
    return [title, ...telling].join(" · ");
  });
}
