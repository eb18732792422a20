core_sources += files('baselines.c', 'evaluate.c', 'folds.c', 'lotka_volterra.c', 'scores.c', 'verdict.c')
core_sources += files('pilot.c', 'power.c')
