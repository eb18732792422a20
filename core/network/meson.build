core_sources += files(
  'background.c',
  'chance.c',
  'confirm.c',
  'intervals.c',
  'network.c',
  'projection.c',
  'slow.c',
  'spike.c',
  'support.c',
  'target.c',
)
