core_sources += files('bounds.c', 'forecast.c', 'history.c', 'learner.c')
core_sources += files('curves.c', 'estimates.c', 'halves.c', 'noise.c', 'outset.c', 'remainder.c')

core_sources += files('linear/components.c', 'linear/fit.c', 'linear/model.c', 'linear/ridge.c')
learners += 'linear'

subdir('boosted')
