jobs_library = static_library('jobs-under-test', jobs_sources, dependencies: api)
with_jobs = declare_dependency(link_with: jobs_library, dependencies: test_support)

unit_tests += {'source': files('test_exchange.c'), 'dependencies': [with_jobs]}

# toy_job.c stands in for the job types, so the linker takes no job.c from the API's library.
test(
  'test_scheduler',
  executable('test_scheduler', 'test_scheduler.c', 'toy_job.c', dependencies: with_jobs),
  suite: ['unit', 'threads'],
  timeout: 600,
  env: {'G_SLICE': 'always-malloc'},
)
benchmark(
  'scheduler',
  executable('bench_scheduler', 'bench_scheduler.c', 'toy_job.c', dependencies: with_jobs),
  timeout: 600,
)
