# toy_job.c stands in for the job types, so the linker takes no job.c from the API's library.
scheduler_test = executable(
  'test_scheduler',
  ['test_scheduler.c', 'toy_job.c', jobs_sources],
  dependencies: test_support,
)
test('test_scheduler', scheduler_test, suite: ['unit', 'threads'], timeout: 600)
