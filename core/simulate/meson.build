core_sources += files('counts.c', 'draw.c', 'scaled.c', 'settings.c', 'world.c')
