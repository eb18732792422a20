core_sources += files('history.c', 'learner.c')

subdir('boosted')
