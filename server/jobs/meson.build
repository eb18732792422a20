jobs_sources = files(
  'array.c',
  'cluster.c',
  'exchange.c',
  'loans.c',
  'policy.c',
  'scheduler.c',
  'seats.c',
  'slurm.c',
  'stages.c',
)
jobs_command_sources = files(
  '../cli/run.c',
  '../cli/run_session.c',
  '../cli/run_terminal.c',
  '../cli/task.c',
)
