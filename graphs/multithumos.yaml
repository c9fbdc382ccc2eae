# MultiTHUMOS (Yeung et al.): 65 actions, the first 20 of them THUMOS'14's.
labels: multithumos.txt
threshold: 0.5
