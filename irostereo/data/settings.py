"""The base of every table in a recipe. docs/recipes.md describes each key.

Manifests store settings in full, so a key that is added later needs a default that keeps the
behaviour of the models saved without it.
"""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    """Typed and frozen; an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
