benchmark(
  'jobs',
  find_program('node'),
  args: [files('jobs.mjs'), executable('print_unit', 'print_unit.c', dependencies: core)],
  env: {'TAXASHIFT_PROGRAM': taxashift.full_path()},
  depends: taxashift,
  timeout: 1800,
)

benchmark(
  'median',
  executable('bench_median', 'bench_median.c', dependencies: core, build_by_default: false),
  verbose: true,
)

benchmark(
  'network',
  executable('bench_network', 'bench_network.c', dependencies: test_host, build_by_default: false),
  verbose: true,
  timeout: 300,
)

benchmark(
  'community',
  executable(
    'bench_community',
    'bench_community.c',
    '../support/trials.c',
    dependencies: test_host,
    build_by_default: false,
  ),
  verbose: true,
  timeout: 600,
)
