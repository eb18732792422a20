core_sources += files(
  'covariates.c',
  'exclusion.c',
  'grid.c',
  'inclusion.c',
  'panel.c',
  'recipe.c',
  'recipe_apply.c',
  'recipe_codec.c',
  'study.c',
  'study_codec.c',
  'taxon_groups.c',
  'transform.c',
)
