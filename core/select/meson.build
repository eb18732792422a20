core_sources += files(
  'counterfactual.c',
  'effects.c',
  'experiment.c',
  'halves.c',
  'mirror.c',
  'moderation.c',
  'selection.c',
  'shift.c',
  'splits.c',
  'vetting.c',
)
