/* The inside of a job's process. It computes what the daemon calls for, and has no database. */
#pragma once

/* Serves until its standard input is closed, and returns the exit status. */
int txs_job_process_serve(void);
