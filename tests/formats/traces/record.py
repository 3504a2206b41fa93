"""Records the trace files beside it, from real instrumented apps. The tests do not run it.

pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-common langchain-core llama-index-core \
    openinference-instrumentation-langchain openinference-instrumentation-llama-index
"""

import gzip
from operator import itemgetter
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from llama_index.core import retrievers
from llama_index.core.llms import CompletionResponse, MockLLM
from llama_index.core.llms.callbacks import llm_completion_callback
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import NodeWithScore, TextNode
from openinference.instrumentation.langchain import LangChainInstrumentor
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

QUESTION, ANSWER = "When does the shop open?", "It opens at 9 [1]."
PASSAGES = {"hours": "The shop opens at 9.", "fees": "The fee is 40 euros."}


class ShopRetriever(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(text, metadata={"source": name}) for name, text in PASSAGES.items()]


class ShopNodes(retrievers.BaseRetriever):
    def _retrieve(self, query_bundle):
        nodes = [TextNode(id_=name, text=text) for name, text in reversed(PASSAGES.items())]
        return [NodeWithScore(node=node, score=0.5) for node in nodes]


class ReversingRerank(BaseNodePostprocessor):
    def _postprocess_nodes(self, nodes, query_bundle=None):
        return nodes[::-1]


class ShopModel(MockLLM):
    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **options):
        return CompletionResponse(text=ANSWER)


def langchain_app():
    prompt = ChatPromptTemplate.from_template("{context}\n\n{input}")
    answer = prompt | FakeListChatModel(responses=[ANSWER]) | StrOutputParser()
    chain = RunnablePassthrough.assign(context=itemgetter("input") | ShopRetriever()).assign(answer=answer)
    chain.invoke({"input": QUESTION})


def llama_index_app():
    engine = RetrieverQueryEngine.from_args(ShopNodes(), ShopModel(), node_postprocessors=[ReversingRerank()])
    engine.query(QUESTION)


def record(app, instrumentor):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    instrumentor.instrument(tracer_provider=provider)
    app()
    return exporter.get_finished_spans()


def save(name, text):
    (Path(__file__).parent / name).write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    spans = record(langchain_app, LangChainInstrumentor())
    save("langchain-console.json.gz", "".join(span.to_json() + "\n" for span in spans))
    spans = record(llama_index_app, LlamaIndexInstrumentor())
    save("llama-index-otlp.json.gz", MessageToJson(encode_spans(spans)))
