# OpenBLAS comes before GSL: otherwise cblas_dgemm binds to GSL's twenty times slower reference code.
core_dependencies = [
  dependency('openblas', include_type: 'system'),
  dependency('lapacke', include_type: 'system'),
  dependency('gsl', include_type: 'system'),
  dependency('glib-2.0', include_type: 'system'),
  dependency('threads'),
  cc.find_library('m'),
]
core_sources = []

# Each name N stands for a `const txs_learner txs_learner_N`.
learners = []

foreach folder : ['base', 'study', 'import', 'design', 'model', 'select', 'community', 'host', 'network', 'simulate', 'assess']
  subdir(folder)
endforeach

learner_rows = ''
foreach name : learners
  learner_rows += ' ROW(@0@)'.format(name)
endforeach
configure_file(output: 'learner_table.h', configuration: {'TXS_LEARNERS(ROW)': learner_rows})

if get_option('b_sanitize') == 'thread'
  core_sources += files('../tests/support/glib_tsan.c')
endif

core_library = static_library(
  'taxashift-core',
  core_sources,
  include_directories: root,
  dependencies: core_dependencies,
)
core = declare_dependency(
  link_with: core_library,
  include_directories: root,
  dependencies: core_dependencies,
)
