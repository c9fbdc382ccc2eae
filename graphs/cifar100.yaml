# CIFAR-100 (Krizhevsky): one class an image.
labels: cifar100.txt
threshold: 0.5
exclusive: true
senses: # model-labelled
  plate: plate.n.04
  tank: tank.n.01
  television: television_receiver.n.01
  keyboard: computer_keyboard.n.01
