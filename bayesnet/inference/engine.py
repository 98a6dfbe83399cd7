from bayesnet.engine import Engine

__all__ = ["Engine"]
