# Animals with Attributes (Lampert, Xian et al.): one animal an image.
labels: awa.txt
threshold: 0.5
exclusive: true
