"""What a graph gains when labels are dear, on scikit-learn's digits.

Two images of each digit are labelled. The others say only which shape the digit is drawn with.
"""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import labelgraph as lg
from labelgraph_models import compare

shapes = {"loop": list("0689"), "straight": list("147"), "hook": list("235")}
graph = lg.from_taxonomy(shapes, labels=list("0123456789"), exclusive=True)
x_train, x_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)

titles = {
    "fine-only": "No graph, the 20 labelled images alone",
    "flat": "No graph, with an unlinked output for the shapes",
    "self-trained": "The same, learning from its own guesses too",
    "graph": "With the graph",
    "all-fine": "With all 1,347 images labelled",
}
quick = {"trunk": 128, "epochs": 15, "lr": 0.01, "validation": 0, "seeds": 1}
results = compare(graph, (x_train, y_train), (x_test, y_test), coarse=0, fine=2, contenders=list(titles), **quick)
accuracies = {name: results["results"][name]["accuracy"]["mean"] for name in titles}
print("Test accuracy")
for name, title in titles.items():
    print(f"  {accuracies[name]:.1%}  {title}")
