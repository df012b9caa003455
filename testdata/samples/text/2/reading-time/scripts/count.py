"""Reads {"text", "words_per_minute"} as JSON, and writes {"words", "seconds"}."""

import json
import math
import sys

request = json.load(sys.stdin)
words = sum(any(c.isalnum() for c in token) for token in request["text"].split())
seconds = math.ceil(words * 60 / request.get("words_per_minute", 240))
print(json.dumps({"words": words, "seconds": seconds}))
