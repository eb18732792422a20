jobs_sources = files(
  'array.c',
  'array_files.c',
  'cluster.c',
  'policy.c',
  'scheduler.c',
  'slurm.c',
  'snapshot.c',
  'stages.c',
  'threads.c',
)
jobs_command_sources = files(
  '../cli/run.c',
  '../cli/run_session.c',
  '../cli/run_terminal.c',
  '../cli/task.c',
)
