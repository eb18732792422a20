# From a simulate result and a select result: the selected taxa beside the truth.
def cell($width): tostring | . + " " * ([$width - length, 1] | max);
def course($time): if .direction then "\(.direction) from day \($time // "?")" else "no change" end;
def line($taxon; $found; $truth): "  \($taxon | cell(10))\($found | cell(20))\($truth)";

(.[0].truth | INDEX(.taxon)) as $truth
| .[1]
| [.taxa[] | . + {truth: $truth[.taxon]}] as $taxa
| [$taxa[] | select(.selected)] as $selected
| .summary,
  "",
  line("taxon"; "found"; "truth"),
  ($taxa[]
    | select(.selected or .truth.direction)
    | line(.taxon; if .selected then course(.onset_time) else "not selected" end; .truth | course(.onset + 1))),
  "",
  "The treatment truly moved \([$truth[] | select(.direction)] | length) of \($truth | length) taxa."
    + " Of the \($selected | length) selected,"
    + " \([$selected[] | select(.truth.direction)] | length) are among them."
