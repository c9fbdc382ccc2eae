"""The networks: plain `nn.Module`s on a `LabelGraph`."""
