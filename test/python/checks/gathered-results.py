# RUN: %check_tensorlife %s --checks=-*,tensor-container-outlives-loop
import torch


@torch.no_grad()
def embed(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        batch = batch.to(device)  # note: one at a time
        parts.append(model(batch))  # warning: tensor-container-outlives-loop: only joined and returned
    return torch.cat(parts)


@torch.no_grad()
def on_the_host(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)).cpu())
    return torch.cat(parts)


@torch.no_grad()
def computed_with(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)))
    features = torch.cat(parts)
    return features, features @ features.T


@torch.no_grad()
def there_already(model: torch.nn.Module, images: torch.Tensor):
    parts = []
    for batch in images.cuda().split(64):
        parts.append(model(batch))
    return torch.cat(parts)


def for_training(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)))
    return torch.cat(parts)


@torch.no_grad()
def with_the_labels(model: torch.nn.Module, loader, device):
    parts, labels = [], []
    for batch, label in loader:
        parts.append(model(batch.to(device)))  # warning: tensor-container-outlives-loop: only joined and returned
        labels.append(label)
    return torch.cat(parts), torch.cat(labels)


@torch.no_grad()
def as_records(model: torch.nn.Module, loader, device):
    records = []
    for batch, name in loader:
        records.append({"scores": model(batch.to(device)), "name": name})  # warning: tensor-container-outlives-loop: only joined and returned
    return records


@torch.no_grad()
def by_comprehension(model: torch.nn.Module, loader, device):
    return torch.cat([model(batch.to(device)) for batch in loader])  # warning: tensor-container-outlives-loop: only joined and returned


@torch.no_grad()
def second_input(model: torch.nn.Module, prompt, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(prompt, batch.to(device)))  # warning: tensor-container-outlives-loop: only joined and returned
    return torch.cat(parts)


@torch.no_grad()
def from_arrays(model: torch.nn.Module, arrays, device):
    parts = []
    for array in arrays:
        parts.append(model(torch.tensor(array, device=device)))  # warning: tensor-container-outlives-loop: only joined and returned
    return torch.cat(parts)


@torch.no_grad()
def moved_in_place(model: torch.nn.Module, loader, with_count, device):
    parts = []
    for batch in loader:
        for key in batch:
            batch[key] = batch[key].to(device)
        parts.append(model(batch))  # warning: tensor-container-outlives-loop: only joined and returned
    parts = torch.cat(parts)
    if with_count:
        parts = [parts, len(loader)]
    return parts


@torch.no_grad()
def wrapped_later(model: torch.nn.Module, loader, with_count, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)))  # warning: tensor-container-outlives-loop: only joined and returned
    if with_count:
        parts = [parts]
    return parts


@torch.no_grad()
def reads_the_last_record(model: torch.nn.Module, loader, device):
    records = []
    for batch in loader:
        state = records[-1]["state"] if records else None
        records.append({"state": model(batch.to(device), state)})
    return records


@torch.no_grad()
def within_one_batch(model: torch.nn.Module, images, captions, device):
    pictures, texts = model(images.to(device)), []
    for caption in captions:
        texts.append(model(caption.to(device)))
    return pictures, torch.cat(texts)


def act(model: torch.nn.Module, view, device):
    return model(view.to(device))


@torch.no_grad()
def for_each_player(model: torch.nn.Module, views, device):
    return [act(model, view, device) for view in views]


@torch.no_grad()
def converted_on_the_way(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)))  # warning: tensor-container-outlives-loop: only read on the host
    return torch.cat(parts).float().cpu()


@torch.no_grad()
def from_all_ranks(model: torch.nn.Module, loader, accelerator):
    model, loader = accelerator.prepare(model, loader)
    parts = []
    for batch in loader:
        parts.append(accelerator.gather_for_metrics(model(**batch).logits))  # warning: tensor-container-outlives-loop: only read on the host
    return torch.cat(parts).cpu()


@torch.no_grad()
def from_all_ranks_to_the_host(model: torch.nn.Module, loader, accelerator):
    model, loader = accelerator.prepare(model, loader)
    parts = []
    for batch in loader:
        parts.append(accelerator.gather_for_metrics(model(**batch).logits).cpu())
    return torch.cat(parts).cpu()


@torch.no_grad()
def a_window(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)))
        if len(parts) > 3:
            del parts[0]
    return parts


@torch.no_grad()
def records_on_the_host(model: torch.nn.Module, loader, device):
    records = []
    for batch in loader:
        record = {"scores": model(batch.to(device))}
        for key in record:
            record[key] = record[key].cpu()
        records.append(record)
    return records


@torch.no_grad()
def both_views(model: torch.nn.Module, left, right, device):
    return [model(view.to(device)) for view in (left, right)]
