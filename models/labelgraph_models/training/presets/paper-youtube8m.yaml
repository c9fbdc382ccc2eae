# Section 5.4: video classification.
model: sinn
paper: true
normalise: z+l2
optimiser: adam
batch_size: 1024
lr: 0.001
weight_decay: 1.0e-8
schedule: step
decay_every: 40000
steps: 90000
