api_sources += files(
  'entry.c',
  'host.c',
  'host_methods.c',
  'host_notices.c',
  'host_plan.c',
  'host_result.c',
  'host_state.c',
)
job_types += ['host']
openapi_parts += files('schemas.json')
