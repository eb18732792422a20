core_sources += files(
  'effects.c',
  'experiment.c',
  'halves.c',
  'mirror.c',
  'selection.c',
  'shift.c',
  'splits.c',
)
