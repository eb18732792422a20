core_sources += files('bounds.c', 'cross_validation.c', 'forecast.c', 'forecast_request.c')
core_sources += files('history.c', 'learner.c', 'subject_forecast.c')
core_sources += files('components.c', 'covariance.c', 'curves.c', 'estimates.c', 'halves.c', 'leverage.c')
core_sources += files('noise.c', 'residuals.c')
core_sources += files('origin.c', 'random_effects.c', 'remainder.c', 'rescaling.c', 'reweighing.c')

core_sources += files('linear/blend.c', 'linear/model.c', 'linear/population.c')
core_sources += files('linear/noise_inverse.c', 'linear/signals.c')
learners += 'linear'

subdir('boosted')
