core_sources += files('bounds.c', 'forecast.c', 'history.c', 'learner.c', 'outlook.c', 'prospect.c', 'rehearsal.c')
core_sources += files('curves.c', 'estimates.c', 'further_term.c', 'halves.c', 'noise.c')
core_sources += files('outset.c', 'remainder.c')

core_sources += files('linear/blend.c', 'linear/model.c', 'linear/population.c', 'linear/signals.c')
learners += 'linear'

subdir('boosted')
