# NUS-WIDE (Chua et al.): the 81 concepts.
labels: nuswide81.txt
threshold: 0.5
senses: # model-labelled
  plants: plant.n.02
  running: run.n.07
  frost: frost.n.01
  cityscape: cityscape.n.01
  protest: protest.n.02
