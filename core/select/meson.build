core_sources += files(
  'analysis.c',
  'claim.c',
  'counterfactual.c',
  'evidence.c',
  'evidence_codec.c',
  'lists.c',
  'mirror.c',
  'multiplicity.c',
  'safeguards.c',
  'shapes.c',
  'shares.c',
  'shift.c',
)
