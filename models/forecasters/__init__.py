"""Every forecasting model, behind the one contract in `interface`."""
