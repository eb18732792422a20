core_sources += files(
  'counterfactual.c',
  'effects.c',
  'experiment.c',
  'halves.c',
  'mirror.c',
  'selection.c',
  'shift.c',
  'splits.c',
)
