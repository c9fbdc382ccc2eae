"""`python -m labelgraph_cli`, the form that `torchrun -m` starts."""

from labelgraph_cli.main import main

if __name__ == "__main__":
    main(prog_name="labelgraph")
