core_sources += files(
  'covariates.c',
  'grid.c',
  'panel.c',
  'prepare.c',
  'recipe.c',
  'recipe_apply.c',
  'recipe_codec.c',
  'study.c',
  'study_codec.c',
  'taxon_groups.c',
  'time_terms.c',
  'transform.c',
)
