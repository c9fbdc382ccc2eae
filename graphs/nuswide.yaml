# The paper's NUS-WIDE graph: Flickr groups, 81 concepts, 1,000 tags. The groups come from image metadata
# that NUS-WIDE doesn't include: list yours in Groups.txt. Labels run concepts, tags, groups.
labels: Concepts81.txt
levels: 0
more_layers:
  - {name: tags, labels: TagList1k.txt, place: below}
  - {name: groups, labels: Groups.txt, place: above, optional: true}
