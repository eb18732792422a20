api_sources += files(
  'describe.c',
  'design.c',
  'export.c',
  'groups.c',
  'import_job.c',
  'outdated.c',
  'preview.c',
  'request.c',
  'series.c',
  'table.c',
  'view.c',
)
job_types += 'import'
openapi_parts += files('schemas.json', 'view_schemas.json')
