"""Pieces that leave a GPU reading a tensor after the last statement that names it."""

from __future__ import annotations

from scene import Life, Scene, Terms, Window


def side_stream(scene: Scene, windows: list[Window]) -> None:
    # A wait inside the new value would come before its allocation, which is safe.
    window = scene.random.choice([w for w in windows if not isinstance(w.end, Terms)])
    scene.begin_piece("side stream")
    scene.declare("c10::cuda::CUDAStream", "%side", "c10::cuda::getStreamFromPool()")
    scene.declare("Tensor", "%mean", "torch::zeros({}, device())")
    work = "%mean += @T.mean();"
    launch = scene.pick(
        f"{{ c10::cuda::CUDAStreamGuard on(%side); {work} }}",
        f"{{ c10::StreamGuard on(%side); {work} }}",
        f"c10::cuda::setCurrentCUDAStream(%side); {work}"
        " c10::cuda::setCurrentCUDAStream(c10::cuda::getDefaultCUDAStream());",
        "cudaMemcpyAsync(%mean.data_ptr(), @T.data_ptr(), 4, cudaMemcpyDeviceToDevice, %side);",
    )
    scene.start(window, f"torch::cuda::synchronize(); {launch}")
    wait = scene.pick(
        "%side.synchronize()",
        "cudaStreamSynchronize(%side)",
        "torch::cuda::synchronize()",
    )
    scene.end(window, f"({wait}, %mean.item<double>())")


def lasting(scene: Scene, windows: list[Window]) -> Window:
    return scene.random.choice([w for w in windows if Life.DATA in w.lasts])


def graph(scene: Scene, windows: list[Window]) -> None:
    window = lasting(scene, windows)
    scene.begin_piece("CUDA graph")
    scene.declare("Tensor", "%mean", "torch::zeros({}, device())")
    scene.declare("c10::cuda::CUDAStream", "%side", "c10::cuda::getStreamFromPool()")
    if scene.random.random() < 0.6:
        scene.declare("at::cuda::CUDAGraph", "%graph")
        begin, finish = (
            "%graph.reset(); %graph.capture_begin();",
            "%graph.capture_end();",
        )
        replay = "%graph.replay()"
    else:
        scene.declare("cudaGraphExec_t", "%graph")
        begin = "cudaGraph_t taken; cudaStreamBeginCapture(%side, cudaStreamCaptureModeGlobal);"
        finish = "cudaStreamEndCapture(%side, &taken); cudaGraphInstantiateWithFlags(&%graph, taken, 0);"
        replay = "cudaGraphLaunch(%graph, nullptr)"
    scene.start(
        window,
        f"{{ c10::cuda::CUDAStreamGuard on(%side); {begin} %mean += @T.mean(); {finish} }}"
        " torch::cuda::synchronize();",
    )
    scene.end(window, f"({replay}, %mean.item<double>())")


def pointer_table(scene: Scene, windows: list[Window]) -> None:
    window = lasting(scene, windows)
    scene.begin_piece("pointer table")
    scene.declare(
        "Tensor",
        "%table",
        "torch::zeros({1}, torch::dtype(torch::kLong).device(device()))",
    )
    upload = scene.pick(
        "const float *host[] = {@T.data_ptr<float>()};"
        " cudaMemcpy(%table.data_ptr(), host, sizeof host, cudaMemcpyHostToDevice);",
        "std::vector<void *> host; host.push_back(@T.data_ptr());"
        " cudaMemcpy(%table.data_ptr(), host.data(), 8, cudaMemcpyHostToDevice);",
        "%table.fill_(reinterpret_cast<int64_t>(@T.data_ptr()));",
        "%table.copy_(torch::tensor({int64_t(@T.data_ptr())}));",
    )
    scene.start(window, f"{{ {upload} }} torch::cuda::synchronize();")
    scene.end(window, "(launchOverTable((const float **)%table.data_ptr(), 1), 0)")
