api_sources += files('job.c', 'methods.c', 'result.c', 'summary.c')
job_types += ['community']
openapi_parts += files('schemas.json')
