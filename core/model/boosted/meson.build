core_dependencies += dependency('xgboost', include_type: 'system')
core_sources += files(
  'descent.c',
  'features.c',
  'forest.c',
  'linear.c',
  'pairs.c',
  'sources.c',
  'trees.c',
)
learners += ['boosted_linear', 'boosted_trees']
