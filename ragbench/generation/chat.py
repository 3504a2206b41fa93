"""A generator behind an OpenAI-compatible or an Anthropic endpoint."""

from ragbench.apps.caller import Caller
from ragbench.generation.prompt import PromptSettings
from ragbench.llm.settings import ChatEndpoint
from ragbench.model import Passage, Query, Reply
from ragbench.workspace import Workspace


class ChatGenerator(PromptSettings, ChatEndpoint):
    """Answers with a chat model."""

    def build(self, workspace: Workspace) -> Caller:
        prompt, client = self.load_prompt(workspace), self.connect(workspace)

        def answer(query: Query, passages: list[Passage]) -> Reply:
            completion = client.complete(prompt.messages(query, passages), repeat=query.repeat)
            return Reply(
                answer=completion.text,
                model=completion.model or self.model,
                latency_ms=completion.latency_ms,
                usage=completion.usage,
                cost=client.cost(completion),
                prompt=prompt.instructions or None,
            )

        return Caller(answer, self.concurrency, {"model": self.model, "prompt": prompt.hash})
