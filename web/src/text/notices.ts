import type { Notice } from "../api/types";
import { inScreenWords } from "./messages";

/** Bookkeeping, which may be folded away. Any other notice stands beside the finding. */
const ROUTINE = [
  "taxa_filtered",
  "taxa_screened",
  "taxa_absent",
  "samples_averaged",
  "samples_empty",
  "single_sample_subjects",
  "times_aligned",
  "below_even_depth",
  "depth_unknown",
];

/** These say what was done, and warn of nothing. */
const DONE = [
  "adjusted",
  "taxa_excluded",
  "samples_excluded",
  "subjects_left_out",
  "distance_untested",
];

export const isRoutine = ({ code }: Notice) => ROUTINE.includes(code);

export const toneOf = ({ code }: Notice) => (DONE.includes(code) ? "note" : "warning");

export const noticeText = ({ message }: Notice) => inScreenWords(message);
