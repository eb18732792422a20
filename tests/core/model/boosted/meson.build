unit_tests += {'source': files('test_boosters.c', 'oracle.c')}
unit_tests += {'source': files('test_boosted_learners.c')}

benchmark(
  'boosted_speed',
  executable(
    'bench_boosted',
    'bench_boosted.c',
    'oracle.c',
    dependencies: test_host,
    link_args: ['-Wl,--wrap=XGBoosterUpdateOneIter', '-Wl,--wrap=XGBoosterDumpModelEx'],
  ),
  timeout: 1200,
  verbose: true,
)
