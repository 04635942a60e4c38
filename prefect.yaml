# `prefect deploy --all`, then `prefect worker start --pool sitcast`. docs/operations.md has the steps.
name: sitcast

# The worker runs the sitcast that is installed beside it, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

# No concurrency limit: a reboot mid-run would leave its slot taken for good, and the home has its own lock.
deployments:
  - name: weekly
    description: Collects, checks, indexes, forecasts, alerts and publishes.
    entrypoint: flows.weekly.weekly
    work_pool:
      name: sitcast
    schedules:
      - slug: weekly
        cron: "0 18 * * 5"
        timezone: Asia/Shanghai
      - slug: while-due
        cron: "0 18 * * 0-4,6"
        timezone: Asia/Shanghai
        parameters:
          only_when_due: true

  - name: backfill
    description: Fetches past years, or takes a folder of saved reports.
    entrypoint: flows.backfill.backfill
    work_pool:
      name: sitcast
