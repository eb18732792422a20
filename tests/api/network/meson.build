unit_tests += {
  'source': files('test_network_job.c', '../assess/jobs.c'),
  'dependencies': [dataset_fixture],
}
