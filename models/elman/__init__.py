"""He and Yang's double-feedback Elman network, as a forecaster and as a predictor of the next level."""
