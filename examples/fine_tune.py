"""Fine-tune a pretrained text model in PyTorch, against a shortcut that nobody names.

Usage: fine_tune.py FOLDER [--plain] [--erase] [--seed N] [--steps N]

FOLDER has train.csv and test.csv with the columns `text` and `label`, and in test.csv `identity`, which only forms the groups.
`--plain` runs the same loop with balanced classes alone, and `--erase` also projects the shortcut out of the embedding.
It needs `pip install pandas torch transformers`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

import causalrep
from causalrep.torch import Erasure, causal_rep_loss

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TUNED_LAYERS = 3
BATCH = 32


class Classifier(torch.nn.Module):
    def __init__(self, erasure: torch.nn.Module, classes: int) -> None:
        super().__init__()
        self.tokenizer, self.encoder = (
            AutoTokenizer.from_pretrained(ENCODER),
            AutoModel.from_pretrained(ENCODER),
        )
        self.erasure, self.head = erasure, torch.nn.Linear(self.encoder.config.hidden_size, classes)

    def forward(self, texts: list[str]) -> Tensor:
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt")
        states = self.encoder(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
        # Pooled as the search saw it, so that the erasure applies.
        logits: Tensor = self.head(self.erasure(torch.nn.functional.normalize(states.sum(1))))
        return logits


def fine_tune(
    texts: list[str], labels: list[int], steps: int, seed: int, *, is_plain: bool, erases: bool = False
) -> Classifier:
    torch.manual_seed(seed)
    y, offsets = torch.tensor(labels), torch.zeros(len(labels), 1)
    erasure: torch.nn.Module = torch.nn.Identity()
    if not is_plain:
        found = causalrep.find_shortcuts(
            texts,
            labels,
            encoder=ENCODER,
            class_weight="balanced",
            random_state=seed,
            config={"data.words": False},
        )
        print(found)
        offsets, shortcuts = torch.tensor(found.offsets(texts)).float(), found.assign(texts)
        erasure = Erasure(found) if erases else erasure

    # Dropout stays off, since its draws are slow on a CPU.
    model = Classifier(erasure, int(y.max()) + 1).eval()
    model.encoder.requires_grad_(False)
    tuned = model.encoder.encoder.layer[-TUNED_LAYERS:].requires_grad_()
    rates = [{"params": tuned.parameters(), "lr": 5e-5}, {"params": model.head.parameters(), "lr": 3e-2}]
    optimiser = torch.optim.AdamW(rates, fused=True)
    cooling = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    # Each class is drawn equally often. Texts of like length share a batch, so that little is padded.
    drawn = torch.multinomial(1 / y.bincount()[y], steps * BATCH, replacement=True).tolist()
    blocks = [sorted(drawn[start::8], key=lambda row: len(texts[row])) for start in range(8)]
    for rows in torch.tensor(np.concatenate(blocks)).view(steps, BATCH)[torch.randperm(steps)]:
        logits = model([texts[row] for row in rows])
        # The offsets already say what the shortcut would, so the model gains nothing by learning it.
        loss = torch.nn.functional.cross_entropy(logits + offsets[rows], y[rows])
        if not is_plain:
            loss = loss + 0.1 * causal_rep_loss(logits, shortcuts[rows.numpy()], y[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        cooling.step()
    return model


def predict(model: Classifier, texts: list[str]) -> Tensor:
    order = torch.tensor([len(text) for text in texts]).argsort()
    with torch.inference_mode():
        logits = torch.cat([model([texts[row] for row in rows]) for rows in order.split(BATCH)])
    return logits.argmax(1)[order.argsort()]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--erase", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=120)
    args = parser.parse_args()
    train, test = (
        pd.read_csv(args.folder / name, keep_default_na=False) for name in ("train.csv", "test.csv")
    )
    classes, labels = np.unique(train["label"], return_inverse=True)
    model = fine_tune(
        train["text"].tolist(), labels.tolist(), args.steps, args.seed, is_plain=args.plain, erases=args.erase
    )
    predictions = classes[predict(model, test["text"].tolist())]
    print(f"Accuracy: {np.mean(predictions == test['label']):.3f}")
    print(f"Worst group: {causalrep.worst_group_accuracy(test['label'], predictions, test['identity']):.3f}")


if __name__ == "__main__":
    main()
