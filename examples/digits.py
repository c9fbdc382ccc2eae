"""Train a SINN on scikit-learn's digits, with a graph of the shapes that they are drawn with."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import labelgraph as lg
from labelgraph_models import SINN, evaluate, fit

shapes = {"loop": list("0689"), "straight": list("147"), "hook": list("235")}
graph = lg.from_taxonomy(shapes, labels=list("0123456789"), exclusive=True)
x_train, x_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)

model = SINN(graph, in_features=64, trunk=256)
fit(model, (x_train, y_train), lr=0.003, epochs=30)
scores = evaluate(model, (x_test, y_test))
print(f"{model}\nTest accuracy {scores['accuracy']:.3f}, mAP {scores['map']:.3f}")
