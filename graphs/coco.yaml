# COCO: the 80 object categories, with their ids.
labels: coco.txt
threshold: 0.5
senses: # model-labelled
  mouse: mouse.n.04
  tv: television_receiver.n.01
  keyboard: computer_keyboard.n.01
  stop sign: street_sign.n.01
  potted plant: pot_plant.n.01
