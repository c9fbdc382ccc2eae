# UCF101 (Soomro et al.): one action a clip.
labels: ucf101.txt
threshold: 0.5
exclusive: true
