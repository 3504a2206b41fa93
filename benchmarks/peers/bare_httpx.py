"""Calls and nothing else, on one httpx client for each thread. Arguments: BASE_URL THREADS CALLS_EACH."""

import ssl
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx

url, threads, calls = sys.argv[1], *map(int, sys.argv[2:])
context = ssl.create_default_context()
body = {"model": "judge", "messages": [{"role": "user", "content": "word " * 600}]}


def call_in_turn(_):
    with httpx.Client(verify=context) as client:
        for _ in range(calls):
            client.post(f"{url}/chat/completions", json=body).json()


list(ThreadPoolExecutor(threads).map(call_in_turn, range(threads)))
