# RUN: %check_tensorlife %s --checks=-*,tensor-dead-local
# A ready-made model stays on the device after its last run.
import torch
import transformers
from transformers import CLIPTextModel

from elsewhere import Pipeline


def fit(model, condition):
    for _ in range(100):
        model(condition).sum().backward()


def encodes_once(name, tokens):
    encoder = CLIPTextModel.from_pretrained(name).cuda()  # warning: tensor-dead-local
    with torch.no_grad():
        condition = encoder(tokens)[0]
    #=> del encoder
    fit(torch.nn.Linear(8, 8).cuda(), condition)


def encodes_while_frozen(name, tokens, device):
    encoder = CLIPTextModel.from_pretrained(name)  # warning: tensor-dead-local
    encoder.requires_grad_(False)
    encoder.to(device)
    condition = encoder(tokens)[0]
    #=> del encoder
    fit(torch.nn.Linear(8, 8).cuda(), condition)


def offloads(name, tokens):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    with torch.no_grad():
        condition = encoder(tokens)[0]
    encoder.to("cpu")
    fit(torch.nn.Linear(8, 8).cuda(), condition)


def stays_on_the_host(name, tokens):
    encoder = CLIPTextModel.from_pretrained(name)
    with torch.no_grad():
        condition = encoder(tokens)[0]
    fit(torch.nn.Linear(8, 8).cuda(), condition)


def a_graph_holds_the_weights(name, tokens):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    condition = encoder(tokens)[0]
    fit(torch.nn.Linear(8, 8).cuda(), condition)


def unknown_code_may_hold_it(name, tokens):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    pipeline = Pipeline(encoder)
    fit(torch.nn.Linear(8, 8).cuda(), tokens)
    pipeline.run()


def a_part_is_kept(name, tokens):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    part = encoder.text_model
    fit(torch.nn.Linear(8, 8).cuda(), tokens)
    with torch.no_grad():
        print(part(tokens))


def it_runs_again(name, batches):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    for tokens in batches:
        with torch.no_grad():
            condition = encoder(tokens)[0]
        fit(torch.nn.Linear(8, 8).cuda(), condition)


def the_ranks_load_in_turn(name, rank, size):
    for turn in range(size):
        if turn == rank:
            with torch.no_grad():
                print(torch.nn.Linear(8, 8)(torch.rand(8)))
            encoder = CLIPTextModel.from_pretrained(name).cuda()
    with torch.no_grad():
        print(encoder(torch.ones(8)))


def a_pipeline_runs_it(name, tokens, options):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    classify = transformers.pipeline("any", model=encoder)
    fit(torch.nn.Linear(8, 8).cuda(), tokens)
    print(classify("text"))


def a_method_is_kept(name, tokens, options):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    generate = encoder.generate
    fit(torch.nn.Linear(8, 8).cuda(), tokens)
    print(generate(tokens))


def its_parameters_are_kept(name, tokens, options):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    weights = dict(encoder.named_parameters())
    fit(torch.nn.Linear(8, 8).cuda(), tokens)
    print(weights)


def it_is_moved_again(name, tokens, options):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    encoder.to(options.offload)
    fit(torch.nn.Linear(8, 8).cuda(), tokens)


def it_is_released_on_a_gpu(name, tokens, options):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    if options.has_gpu:
        del encoder
    fit(torch.nn.Linear(8, 8).cuda(), tokens)


def a_graph_replays_it(name, tokens, options):
    encoder = CLIPTextModel.from_pretrained(name).cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(graph):
        encoder(tokens)
    fit(torch.nn.Linear(8, 8).cuda(), tokens)
    graph.replay()


@Pipeline.cache
def cached(name):
    return CLIPTextModel.from_pretrained(name).cuda()


def a_decorator_may_keep_it(name, tokens, options):
    encoder = cached(name)
    fit(torch.nn.Linear(8, 8).cuda(), tokens)


def only_converted(precision, batches):
    from settings import options

    first = CLIPTextModel.from_pretrained("encoder").to(getattr(torch, precision))
    second = CLIPTextModel.from_pretrained("encoder").to(options.dtype)
    with torch.no_grad():
        print(first(batches[0]), second(batches[0]))
    student = torch.nn.Linear(8, 8).cuda()
    for batch in batches:
        student(batch).sum().backward()
