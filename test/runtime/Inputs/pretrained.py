"""Fine-tunes a small pretrained model, and logs a metric with its graph."""

import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "distilbert/distilgpt2"
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME).train()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
entropies = []
for step in range(10):
    batch = tokenizer(f"Step {step} of a short run on one line.", return_tensors="pt")
    output = model(**batch, labels=batch["input_ids"])
    # CHECK: pretrained.py:[[@LINE+2]]: growth: memory allocated here grows by
    # CHECK: held by entropies[*], through its autograd graph
    entropy = -(output.logits.softmax(-1) * output.logits.log_softmax(-1)).sum()
    entropies.append(entropy.detach() if "--detach" in sys.argv else entropy)
    output.loss.backward()
    optimizer.step()
    optimizer.zero_grad()
# CHECK: tensorlife: 1 finding{{$}}
