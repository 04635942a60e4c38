"""The backtest loop, scores and the forecast hubs' format."""
