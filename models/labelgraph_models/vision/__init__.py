"""Images and videos through pretrained backbones. Needs the extra `vision`."""

from labelgraph.errors import needs_extra

with needs_extra("vision"):
    import transformers as _transformers  # noqa: F401
    from PIL import Image as _Image  # noqa: F401
