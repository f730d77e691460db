"""Ready-made versions of what the lessons of From Files to Batches build by hand.

The names in ``__init__.pyi`` are the public interface; the submodules are private. Each is imported
on first use, so that the command line never waits for torch to load.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
