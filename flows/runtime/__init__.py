"""What every flow stands on: the home, settings, the clock, the run, tasks and Prefect's server."""
