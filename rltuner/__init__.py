"""Tune a melody RNN with reinforcement learning, and compose with it.

The names in `__all__`, and their members without a leading underscore, are the public interface. Submodules are
not, except `rltuner.gym`. Each name is imported on first use, which keeps `import rltuner` instant.
"""

import lazy_loader

__version__ = "2.0.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
