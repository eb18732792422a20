api_sources += files(
  'decimal.c',
  'job.c',
  'json.c',
  'output.c',
  'result.c',
  'schema.c',
  'stored_json.c',
  'writer.c',
)
openapi_parts += files('schemas.json')
