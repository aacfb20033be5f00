# RUN: %check_tensorlife %s
import torch
from torch import nn


#=> @torch.no_grad()
def predict(model):
    return model(torch.rand(4, 8)).argmax().item()  # warning: tensor-missing-no-grad


def trains_and_predicts():
    model = nn.Linear(8, 2)
    model(torch.rand(4, 8)).sum().backward()
    #=> with torch.no_grad():
    # The score is only shown.
    score = model(torch.rand(4, 8)).sum().item()  # warning: tensor-missing-no-grad #=>     score = model(torch.rand(4, 8)).sum().item()
    return score, predict(model)


def predict_and_switch_on(model):
    #=> with torch.no_grad():
    best = model(torch.rand(4, 8)).argmax().item()  # warning: tensor-missing-no-grad #=>     best = model(torch.rand(4, 8)).argmax().item()
    torch.set_grad_enabled(False)
    print(best)
    torch.set_grad_enabled(True)


def relies_on_the_switch():
    model = nn.Linear(8, 2)
    predict_and_switch_on(model)
    model(torch.rand(4, 8)).sum().backward()


def takes_the_fast_path(mask):
    layer = nn.TransformerEncoderLayer(8, 2, batch_first=True)
    model = nn.TransformerEncoder(layer, 1).eval()
    return model(torch.rand(2, 4, 8), src_key_padding_mask=mask).sum().item()  # warning: tensor-missing-no-grad # note: not applied


def raises_its_output():
    model = nn.Linear(8, 2)
    try:
        raise ValueError(model(torch.rand(4, 8)))
    except ValueError as error:
        error.args[0].sum().backward()


def pooling_picks_its_layout():
    pooled = nn.MaxPool1d(2)(nn.Linear(8, 8)(torch.rand(2, 4, 8)).transpose(1, 2))  # warning: tensor-missing-no-grad # note: not applied
    return pooled.transpose(1, 2).view(-1, 8).sum().item()


def a_learned_mask_picks_the_layout(query):
    mask = nn.Linear(4, 4)(query)  # warning: tensor-missing-no-grad # note: not applied
    return nn.functional.scaled_dot_product_attention(query, query, query, mask).sum().item()
