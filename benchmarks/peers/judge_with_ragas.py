"""Faithfulness and answer relevancy by Ragas. Arguments: ROWS BASE_URL CONCURRENCY."""

import asyncio
import json
import sys
from pathlib import Path

from openai import AsyncOpenAI
from ragas.embeddings import OpenAIEmbeddings
from ragas.llms import llm_factory
from ragas.metrics.collections import AnswerRelevancy, Faithfulness


async def main(path, base_url, concurrency):
    client = AsyncOpenAI(base_url=base_url, api_key="unused")
    llm = llm_factory("judge", client=client)
    faithfulness = Faithfulness(llm=llm)
    relevancy = AnswerRelevancy(llm=llm, embeddings=OpenAIEmbeddings(client=client, model="embedder"))
    slots = asyncio.Semaphore(int(concurrency))

    async def score(metric, **fields):
        async with slots:
            return (await metric.ascore(**fields)).value

    tasks = []
    for row in map(json.loads, Path(path).read_bytes().splitlines()):
        fields = {"user_input": row["question"], "response": row["answer"]}
        tasks.append(score(faithfulness, **fields, retrieved_contexts=[p["text"] for p in row["contexts"]]))
        tasks.append(score(relevancy, **fields))
    print(sum(value == value for value in await asyncio.gather(*tasks)))  # a failed score is NaN


asyncio.run(main(*sys.argv[1:]))
