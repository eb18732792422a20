core_sources += files('counts.c', 'draw.c', 'scaled.c', 'settings.c', 'trial.c', 'world.c')
