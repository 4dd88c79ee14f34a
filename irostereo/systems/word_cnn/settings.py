"""The settings of the word CNN."""

from typing import Literal

from pydantic import PositiveInt

from irostereo.nn.settings import Convolution, Stage
from irostereo.systems.settings import Space, SystemSettings, stage_space
from irostereo.text.schemes import Scheme


class WordCnnSettings(SystemSettings):
    """The PAN 2021 winner, as Yu et al. (2022) describe it."""

    kind: Literal["word_cnn"]
    scheme: Scheme = "scheme3"
    embedding_size: PositiveInt = 100
    min_df: PositiveInt = 2
    conv: Convolution = Convolution()

    def stages(self) -> list[Stage]:
        return [self.conv.training]

    def search_space(self) -> Space:
        return stage_space("conv.training", self.conv.training)
