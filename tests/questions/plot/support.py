"""Small problems, and what a picture of one shows."""

import numpy as np

import certify

QUICK = {"runs": 1, "steps": 20}


def square(dynamics, **more):
    return certify.Problem(dynamics, dict.fromkeys(dynamics, (-1, 1)), **more)


def marks(picture, label):
    """The points of the lines with this label, on the page's scale for data."""
    axes = picture.figure.axes[0]
    lines = [line for line in axes.lines if line.get_label() == label]
    return np.vstack([(line.get_transform() - axes.transData).transform(line.get_xydata()) for line in lines])


def status(picture):
    return picture.figure.legends[0].get_title().get_text().replace("\n", " ")


def labels(picture):
    return [text.get_text() for text in picture.figure.legends[0].get_texts()]
