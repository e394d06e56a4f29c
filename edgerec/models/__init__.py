"""The torch models, one a file. A model of your own extends `Model`, and its settings extend `Recipe`."""

from edgerec.models.base import Batch, Model
from edgerec.models.recipe import Recipe

__all__ = ["Batch", "Model", "Recipe"]
