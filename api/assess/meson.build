api_sources += files('evaluate.c', 'power.c', 'sensitivity.c', 'simulate.c', 'world.c')
job_types += ['evaluate', 'power', 'sensitivity', 'simulate']
openapi_parts += files('schemas.json')
