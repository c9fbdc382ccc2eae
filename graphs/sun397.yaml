# The paper's SUN397 graph: 3, 16 and 397 scenes. Run it beside ClassName.txt, and pass the hierarchy
# workbook with --taxonomy if it isn't saved under this name.
taxonomy: sun397_hierarchy.csv
labels: ClassName.txt
exclusive: true
