test(
  'cluster',
  node,
  args: files('cluster.test.mjs'),
  env: e2e_environment,
  depends: taxashift,
  suite: 'release',
  timeout: 900,
)
