api_sources += files(
  'community.c',
  'community_result.c',
  'counterfactual.c',
  'fit.c',
  'forecast.c',
  'methods.c',
  'origins.c',
  'outcome_result.c',
  'scenario.c',
  'select.c',
  'select_result.c',
  'select_spec.c',
  'training.c',
)
job_types += ['fit', 'forecast', 'counterfactual', 'select', 'community']
openapi_parts += files('schemas.json')
