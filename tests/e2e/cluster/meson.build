test(
  'cluster',
  find_program('node'),
  args: files('cluster.test.mjs'),
  env: {'TAXASHIFT_PROGRAM': taxashift.full_path()},
  depends: taxashift,
  suite: 'release',
  timeout: 900,
)
