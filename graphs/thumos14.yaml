# THUMOS'14: the 20 actions of the detection task.
labels: thumos14.txt
threshold: 0.5
senses: # model-labelled
  VolleyballSpiking: hit.v.01 volleyball.n.01
