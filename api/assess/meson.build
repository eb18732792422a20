api_sources += files('evaluate.c', 'evaluate_words.c', 'sensitivity.c', 'simulate.c', 'world.c')
api_sources += files('power.c', 'power_spec.c', 'power_visits.c', 'power_words.c')
job_types += ['evaluate', 'power', 'sensitivity', 'simulate']
openapi_parts += files('schemas.json')
