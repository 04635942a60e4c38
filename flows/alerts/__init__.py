"""What an alert says, and the channels that carry it. `flows.stages.alert` decides when."""
