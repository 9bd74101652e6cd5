"""Expressions: their text, their graph, and the facts about each operator."""
