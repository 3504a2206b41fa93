"""The config blocks that name the user's own retriever, generator or system."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer, WithJsonSchema, field_validator

from ragbench.apps.caller import Caller
from ragbench.apps.journal import journalled
from ragbench.apps.loading import call_name, imported_hashes, load_object, source_hash
from ragbench.llm.settings import written_secrets
from ragbench.model import Json, Reply
from ragbench.settings import Settings
from ragbench.workspace import Workspace

# "module:name" in a file; from Python, the object itself will do.
Call = Annotated[Any, PlainSerializer(call_name), WithJsonSchema({"type": "string"})]


class _App(Settings):
    params: Json = Field(default_factory=dict, description="Values of your own, which a sweep can vary.")
    version: str | float | None = Field(
        None,
        description="Replies are reused for as long as this stays the same. Without it, each run calls anew.",
    )
    concurrency: int = Field(1, ge=1, le=1024, description="How many calls may run at once.")

    @field_validator("params", "body", check_fields=False)
    @classmethod
    def _no_secret_among(cls, values: Any) -> Any:
        if name := next(written_secrets(values), None):
            raise ValueError(
                f'"{name}" would be saved with the run. Read it from the environment in your code, '
                "or write it as ${MY_TOKEN} in an HTTP body"
            )
        return values

    def _caller(
        self, call: Callable[..., Reply], identity: Json, inputs: Any, workspace: Workspace
    ) -> Caller:
        app = (
            type(self).__name__,
            self.model_dump(exclude={"concurrency"}),
            identity,
            inputs,
            workspace.base,
        )
        if workspace.dry_run:
            workspace.note(
                "A dry run calls your own code and service, to size the prompts that depend on them."
            )
        return Caller(journalled(call, app, self.version is not None, workspace), self.concurrency, identity)


class _Python(_App):
    type: Literal["python"] = "python"
    call: Call = Field(description='"module:name", found beside the config.')

    def _adapt(self, target: Any, name: str) -> Callable[..., Reply]:
        raise NotImplementedError

    def build(self, workspace: Workspace) -> Caller:
        call = self._adapt(load_object(self.call, workspace), call_name(self.call))
        return self._caller(call, {"source": source_hash(self.call)}, imported_hashes(), workspace)


class PythonRetriever(_Python):
    """`f(question, k)` that returns passages, or a LangChain or LlamaIndex retriever."""

    def _adapt(self, target: Any, name: str) -> Callable[..., Reply]:
        from ragbench.apps.python import python_retriever

        return python_retriever(target, name, self.params)


class PythonGenerator(_Python):
    """`f(question, passages)` that returns the answer."""

    def _adapt(self, target: Any, name: str) -> Callable[..., Reply]:
        from ragbench.apps.python import python_generator

        return python_generator(target, name, self.params)


class PythonSystem(_Python):
    """`f(question)` that returns `answer` and `contexts`, a LangChain chain or a LlamaIndex query engine."""

    input_key: str | None = Field(None, description="The key under which a chain takes the question.")

    def _adapt(self, target: Any, name: str) -> Callable[..., Reply]:
        from ragbench.apps.python import python_system

        return python_system(target, name, self.params, self.input_key)


class _Http(_App):
    type: Literal["http"] = "http"
    url: str = Field(description="May hold ${VARIABLE} from the environment.")
    method: Literal["POST", "GET"] = Field(
        "POST", description="GET sends the body's keys as the query string."
    )
    headers: dict[str, str] = Field(default_factory=dict, description="Values may hold ${VARIABLE}.")
    body: Any = Field(
        None, description="JSON whose strings may hold {{question}}, the other placeholders and ${VARIABLE}."
    )
    answer: str = Field("answer", description="JMESPath to the answer in the reply.")
    contexts: str | None = Field(None, description='JMESPath to the passages; by default "contexts".')
    timeout: float = Field(120, gt=0, description="Seconds to wait for one reply.")
    retries: int = Field(2, ge=0, le=20, description="Further tries after a 429, a 5xx or a time-out.")
    concurrency: int = Field(4, ge=1, le=1024, description="How many calls may run at once.")

    @field_validator("headers")
    @classmethod
    def _no_written_secret(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if re.search("auth|key|token|secret|cookie|password", name, re.IGNORECASE) and "${" not in value:
                raise ValueError(f'"{name}" would be saved with the run. Write it as "Bearer ${{MY_TOKEN}}"')
        return headers

    @field_validator("url")
    @classmethod
    def _no_password(cls, url: str) -> str:
        if re.search(
            r"//[^/@:]*:(?!\$\{)[^/@]+@|[?&][\w-]*(key|token|secret|password)=(?!\$\{)", url, re.IGNORECASE
        ):
            raise ValueError("its secret would be saved with the run. Write the secret as ${MY_TOKEN}")
        return url

    def _build(self, role: Literal["retriever", "generator", "system"], workspace: Workspace) -> Caller:
        from ragbench.apps.http import HttpApp

        app = HttpApp(
            role, **self.model_dump(exclude={"type", "version", "concurrency"}), note=workspace.note
        )
        workspace.on_close.append(lambda: app.transport.stop("The command has ended."))
        return self._caller(app, {}, app.url, workspace)


class HttpRetriever(_Http):
    def build(self, workspace: Workspace) -> Caller:
        return self._build("retriever", workspace)


class HttpGenerator(_Http):
    def build(self, workspace: Workspace) -> Caller:
        return self._build("generator", workspace)


class HttpSystem(_Http):
    def build(self, workspace: Workspace) -> Caller:
        return self._build("system", workspace)


SystemSettings = Annotated[PythonSystem | HttpSystem, Field(discriminator="type")]
