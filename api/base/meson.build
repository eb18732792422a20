api_sources += files('job.c', 'json.c', 'result.c', 'schema.c', 'writer.c')
openapi_parts += files('schemas.json')
