api_sources += files(
  'counterfactual.c',
  'fit.c',
  'forecast.c',
  'origins.c',
  'scenario.c',
  'select.c',
  'select_result.c',
  'selection.c',
  'training.c',
)
job_types += ['fit', 'forecast', 'counterfactual', 'select']
openapi_parts += files('schemas.json')
