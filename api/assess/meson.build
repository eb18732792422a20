api_sources += files('simulate.c', 'world.c')
job_types += ['simulate']
openapi_parts += files('schemas.json')
