# Section 6.4: siLSTM.
model: silstm
paper: true
optimiser: adam
weight_decay: 0
window: 32
batch_size: 1024
lr: 0.0007
schedule: step
decay_every: 700
steps: 900
