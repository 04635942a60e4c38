"""The MAML-BiGRU paper's eight models and its experiment."""
