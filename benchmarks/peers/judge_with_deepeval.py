"""Faithfulness and answer relevancy by DeepEval. Arguments: ROWS BASE_URL CONCURRENCY."""

import json
import sys
from pathlib import Path

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, DisplayConfig
from deepeval.metrics import AnswerRelevancyMetric, FaithfulnessMetric
from deepeval.models.llms.openai_model import OpenAIModel
from deepeval.test_case import LLMTestCase

path, base_url, concurrency = sys.argv[1:]
model = OpenAIModel("judge", "unused", base_url, cost_per_input_token=0, cost_per_output_token=0)
cases = [
    LLMTestCase(
        input=row["question"],
        actual_output=row["answer"],
        retrieval_context=[passage["text"] for passage in row["contexts"]],
    )
    for row in map(json.loads, Path(path).read_bytes().splitlines())
]
result = evaluate(
    cases,
    [FaithfulnessMetric(model=model), AnswerRelevancyMetric(model=model)],
    async_config=AsyncConfig(max_concurrent=int(concurrency)),
    display_config=DisplayConfig(show_indicator=False, print_results=False),
)
print(sum(metric.score is not None for test in result.test_results for metric in test.metrics_data))
