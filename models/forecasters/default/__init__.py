"""The weekly flow's model: a meta-learned BiGRU, adapted at every origin."""
