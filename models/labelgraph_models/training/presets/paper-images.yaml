# Section 4.4: AwA, SUN397 and NUS-WIDE. The paper gives no length or step size, so those are ours.
model: sinn
paper: true
normalise: none
optimiser: sgd
momentum: 0.9
batch_size: 50
lr: 0.01
backbone_lr: 0.0001
weight_decay: 0.0005
clip: 25
schedule: step
epochs: 30
