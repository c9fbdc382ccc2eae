# PASCAL VOC (Everingham et al.): the 20 object classes.
labels: voc.txt
threshold: 0.5
senses: # model-labelled
  pottedplant: pot_plant.n.01
  tvmonitor: television_monitor.n.01
