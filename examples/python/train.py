"""Trains a small network correctly, but its log wastes most of its memory."""

import torch

BATCH, WIDTH = 4096, 256


def main():
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = torch.nn.Linear(WIDTH, WIDTH).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    spreads = []
    for _ in range(30):
        data = torch.rand(BATCH, WIDTH, device=device)
        output = model(data)
        loss = torch.nn.functional.mse_loss(output, data.sin())
        spreads.append(output.abs().std())

        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    print("mean spread:", torch.stack(spreads).mean().item())


if __name__ == "__main__":
    main()
