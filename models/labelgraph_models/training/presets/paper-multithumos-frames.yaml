# Section 6.4: single frames.
model: sinn
paper: true
optimiser: adam
weight_decay: 0
window: 1
batch_size: 1024
lr: 0.001
schedule: step
decay_every: 5000
steps: 8500
