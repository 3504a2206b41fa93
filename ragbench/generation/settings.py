"""The built-in generators."""

from typing import Annotated

from pydantic import Field

from ragbench.apps.settings import HttpGenerator, PythonGenerator
from ragbench.generation.chat import ChatGenerator
from ragbench.generation.extractive import Extractive
from ragbench.generation.local import LocalGenerator

GeneratorSettings = Annotated[
    Extractive | ChatGenerator | LocalGenerator | PythonGenerator | HttpGenerator, Field(discriminator="type")
]
