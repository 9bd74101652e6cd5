from ..campaign import main
from . import __doc__ as description
from .mix import trial

main(trial, description)
