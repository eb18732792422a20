api_sources += files(
  'scenario.c',
  'select.c',
  'select_result.c',
  'selection.c',
  'training.c',
)
job_types += ['select']
openapi_parts += files('schemas.json')
