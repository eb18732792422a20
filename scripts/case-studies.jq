# Describes a select result. $published is a CSV whose first column lists the taxa that a paper
# selected; the positional arguments are the ends of taxon ids to show.
def count(rows): [rows] | length;

[$published | split("\n")[1:][] | select(. != "") | split(",")[0]] as $listed
| [.taxa[] | select(.taxon | IN($listed[]))] as $shared
| [.effects[] | select(.mirror_selected).taxon] as $mirrored
| .summary,
  "\(count(.taxa[] | select(.direction == "up"))) rise and \(count(.taxa[] | select(.direction == "down"))) fall."
  + " The mirror rule alone names \($mirrored | unique | length).",
  (select($listed != [])
   | "Of the \($listed | unique | length) published taxa, \($shared | length) are tested here,"
     + " \(count($shared[] | select(.selected))) are selected,"
     + " and the mirror rule alone names \(count($shared[] | select(.taxon | IN($mirrored[]))))."),
  "Notices: \([.notices[].code] | join(", "))",
  ($ARGS.positional[] as $name | .taxa[] | select(.taxon | endswith($name))
   | "\($name): \(.direction // "not selected"), effect \(.effect * 100 | round / 100)"
     + " (se \(.se * 100 | round / 100)), onset \(.onset_time), peak \(.peak_time)")
| "  " + .
