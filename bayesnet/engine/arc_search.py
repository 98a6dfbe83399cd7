"""The inner loops of the search for arcs. `native/search_*.pxi` says what each does."""

from _bayesnet_native import CodedRows, Families, GapSampler, OrderSearch, information_where_known

__all__ = ["CodedRows", "Families", "GapSampler", "OrderSearch", "information_where_known"]
