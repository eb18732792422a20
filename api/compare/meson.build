api_sources += files('column.c', 'compare.c', 'compare_notices.c', 'compare_result.c', 'contrasts.c')
job_types += ['compare']
openapi_parts += files('schemas.json')
