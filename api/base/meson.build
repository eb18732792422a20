api_sources += files('job.c', 'json.c', 'result.c', 'schema.c', 'tsv.c')
openapi_parts += files('schemas.json')
