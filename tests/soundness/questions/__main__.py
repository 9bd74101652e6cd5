"""Asks every question about random inputs, and judges each answer from the input alone."""

from ..campaign import main
from .mix import trial

main(trial, __doc__)
