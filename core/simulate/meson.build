core_sources += files(
  'counts.c',
  'draw.c',
  'ecosystem.c',
  'scaled.c',
  'settings.c',
  'trial.c',
  'world.c',
)
