"""A model of one's own: `sitcast reproduce --model examples.my_models:ConvGru`."""

from torch import nn


class ConvGru(nn.Module):
    def __init__(self, hidden, dropout):
        super().__init__()
        self.convolution = nn.Conv1d(1, hidden, kernel_size=3, padding=1)
        self.gru = nn.GRU(hidden, hidden, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden, 1))

    def forward(self, windows):  # [batch, window], oldest week first
        features = self.convolution(windows[:, None]).relu()
        states, _ = self.gru(features.transpose(1, 2))
        return self.head(states[:, -1])  # [batch, 1]
