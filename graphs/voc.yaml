# PASCAL VOC (Everingham et al.): the 20 object classes.
labels: voc.txt
threshold: 0.5
