"""The settings of the word CNN."""

from typing import Literal

from pydantic import PositiveInt

from irostereo.nn.settings import Convolution, Stage
from irostereo.systems.settings import SystemSettings
from irostereo.text.schemes import Scheme


class WordCnnSettings(SystemSettings):
    kind: Literal["word_cnn"]
    scheme: Scheme = "scheme3"
    embedding_size: PositiveInt = 100
    min_df: PositiveInt = 2
    conv: Convolution = Convolution()

    def stages(self) -> list[Stage]:
        return [self.conv.training]
