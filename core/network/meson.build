core_sources += files(
  'background.c',
  'confirm.c',
  'intervals.c',
  'network.c',
  'projection.c',
  'spike.c',
  'support.c',
  'target.c',
)
