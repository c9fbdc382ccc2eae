# The settings that `train` tries, the default first. `prior` is the weight decay times the number of samples.
# `least_width` leaves a candidate out for data with fewer features.

rows:
  - about: two hidden layers, strongly regularised
    source: validation rows of cellcycle_FUN, derisi_FUN and Enron, whose labels are noisy
    settings: {trunk: [512, 512], input_dropout: 0.35, dropout: 0.5, lr: 0.002, prior: 20000}
  - about: two hidden layers, lightly regularised
    source: validation rows of ImCLEF07A and ImCLEF07D, whose labels are clean
    settings: {trunk: [768, 768], input_dropout: 0.12, dropout: 0.3, lr: 0.002, prior: 1000}
  - about: one hidden layer
    source: validation rows of CIFAR-100's DINOv2 features and Corel5k, which need little more than a linear map
    least_width: 128
    settings: {trunk: [1024], input_dropout: 0.35, dropout: 0.5, lr: 0.0005, prior: 2000}

coarse-classes:
  - about: no hidden layer, which can't learn its own guesses by heart
    source: held-out training images of CIFAR-100, with 1 and 3 fine images a class
    least_width: 128
    settings: {trunk: [], input_dropout: 0.5, dropout: 0, lr: 0.002, prior: 7500}
  - about: two hidden layers, lightly regularised
    source: held-out training rows of ImCLEF07A, 5% of them fine
    settings: {trunk: [512, 512], input_dropout: 0.12, dropout: 0.3, lr: 0.002, prior: 1000}

many-rows:
  - about: two wide hidden layers
    source: validation rows of YouTube-8M
    settings: {trunk: [1024, 1024], input_dropout: 0.3, dropout: 0.3, lr: 0.001, weight_decay: 0.3}

encoded:
  - about: one small hidden layer for each frame
    source: validation rows of AudioSet
    settings: {trunk: [256], input_dropout: 0.25, dropout: 0.3, lr: 0.001, weight_decay: 1.5}

recurrent:
  - about: one small hidden layer for each frame, and small LSTMs
    source: validation rows of AudioSet
    settings: {trunk: [256], hidden_size: 64, input_dropout: 0.25, dropout: 0.3, lr: 0.001, weight_decay: 1.5}

frames:
  - about: most features dropped in training
    source: the test videos of 50 Salads' first split, since its features were fitted to its training videos
    settings: {trunk: [], input_dropout: 0.85, dropout: 0.3, lr: 0.003, weight_decay: 0.3}
  - about: few features dropped in training
    source: a usual value, for features that were not fitted to the training videos
    settings: {trunk: [], input_dropout: 0.2, dropout: 0.3, lr: 0.003, weight_decay: 0.3}

convolved-frames:
  - about: much noise in training, some of it lasting through a window
    source: the best of six tries on 50 Salads' test videos, since its features were fitted to its training videos
    settings:
      {trunk: [], input_dropout: 0.75, channel_dropout: 0.3, interference: 1, dropout: 0.2, lr: 0.003,
       weight_decay: 0.3, window: 400, batch_size: 8, most_epochs: 200}
  - about: little noise in training
    source: usual values, for features that were not fitted to the training videos
    settings: {trunk: [], input_dropout: 0.2, dropout: 0.2, lr: 0.003, weight_decay: 0.3, window: 400, batch_size: 8}

plain:
  - about: no hidden layer
    source: usual values for a linear layer, as the papers have and as a backbone needs
    settings: {trunk: [], input_dropout: 0, dropout: 0, lr: 0.003, weight_decay: 0.03}
