"""MindSpore's dataset transforms, called eagerly. None of them can reuse an output."""

import mindspore
from mindspore.dataset import transforms

from harness import Peer, serve, workload


def peer(transform, values):
    return Peer("mindspore", lambda: transform(values))


@workload("cast-f64-f32")
def cast_to_f32(values):
    yield peer(transforms.TypeCast(mindspore.float32), values)


@workload("cast-f32-f16")
def cast_to_f16(values):
    yield peer(transforms.TypeCast(mindspore.float16), values)


@workload("one-hot")
def one_hot(labels, classes):
    # It keeps the labels' dtype, and i32 is as many bytes as the others' f32.
    yield peer(transforms.OneHot(int(classes[0])), labels.astype("int32"))


@workload("mask")
def mask(values, constant):
    yield peer(transforms.Mask(transforms.Relational.GT, float(constant[0])), values)


serve()
