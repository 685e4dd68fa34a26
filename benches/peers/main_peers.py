"""NumPy, torch, SpeechBrain, thinc, OpenVINO and seqpacker.

Each gets its input in the form that it likes best, and reuses its output where it can.
"""

import json
import sys
from functools import partial

import numpy as np
import seqpacker
import torch
from speechbrain.dataio.batch import PaddedBatch
from thinc.layers import remap_ids_v2
from torch.nn.utils.rnn import pad_sequence

from harness import Peer, serve, workload

# Importing OpenVINO would import its model converter, which reports usage to its makers.
sys.modules["openvino.tools.ovc"] = sys.modules["openvino_telemetry"] = None
import openvino as ov
import openvino.opset13 as ops
from openvino.utils.data_helpers import _data_dispatch


def split(values, lengths):
    return [part.copy() for part in np.split(values, np.cumsum(lengths)[:-1])]


def pad_into(out, rows):
    for target, row in zip(out, rows):
        target[: len(row)] = row
        target[len(row) :] = 0
    return out


def padded_batch(rows):
    samples = [{"data": row} for row in rows]
    return lambda: PaddedBatch(samples).data


@workload("collate-text-32", "collate-text-256")
def collate_text(values, lengths):
    rows = split(values, lengths)
    ids = np.empty((len(rows), lengths.max()), np.int64)
    mask, real = np.empty_like(ids), np.empty(ids.shape, bool)

    def numpy():
        sizes = np.fromiter(map(len, rows), np.int64, len(rows))
        np.less(np.arange(ids.shape[1]), sizes[:, None], out=real)
        ids.fill(0)
        ids[real] = np.concatenate(rows)
        np.copyto(mask, real)
        return ids, mask

    tensors = [torch.from_numpy(row.astype(np.int64)) for row in rows]
    batch, mask_tensor = padded_batch(tensors), torch.from_numpy(mask)

    def with_mask(data, sizes):
        return data, torch.lt(torch.arange(data.shape[1]), sizes[:, None], out=mask_tensor)

    def pytorch():
        sizes = torch.tensor([row.shape[0] for row in tensors])
        return with_mask(pad_sequence(tensors, batch_first=True), sizes)

    def speechbrain():
        data, relative = batch()
        return with_mask(data, (relative * data.shape[1]).round())

    yield Peer("numpy", numpy)
    yield Peer("torch", pytorch)
    yield Peer("speechbrain", speechbrain)


@workload("collate-audio", "collate-features")
def collate_floats(values, lengths, frame):
    rows = split(values.reshape(-1, *frame), lengths)
    out = np.empty((len(rows), lengths.max(), *frame), np.float32)
    tensors = [torch.from_numpy(row) for row in rows]
    batch = padded_batch(tensors)
    yield Peer("numpy", partial(pad_into, out, rows))
    yield Peer("torch", partial(pad_into, torch.from_numpy(out), tensors))
    yield Peer("speechbrain", lambda: batch().data)


@workload("collate-images")
def collate_images(values, shape, scale, shift):
    images = [image.copy() for image in values.reshape(-1, *shape)]
    out = np.empty((len(images), shape[2], shape[0], shape[1]), np.float32)
    scale, shift = scale[:, None, None], shift[:, None, None]

    def each_image(out, planes, scale, shift):
        for target, image in zip(out, planes):
            target[...] = image
            target *= scale
            target += shift
        return out

    planes = [image.transpose(2, 0, 1) for image in images]
    yield Peer("numpy", partial(each_image, out, planes, scale, shift))

    out, scale, shift = map(torch.from_numpy, (out, scale, shift))
    planes = [torch.from_numpy(image) for image in planes]
    yield Peer("torch", partial(each_image, out, planes, scale, shift))

    def whole_batch():
        for target, image in zip(out, planes):
            target.copy_(image)
        return torch.addcmul(shift, out, scale, out=out)

    yield Peer("torch", whole_batch)


def thinc(keys, ids, queries):
    layer = remap_ids_v2(dict(zip(keys, ids)))
    return Peer("thinc", partial(layer.predict, queries))


@workload("remap-text-30k", "remap-text-1m")
def remap_text(keys, queries):
    keys, queries = (text.tobytes().decode().split(" ") for text in (keys, queries))
    yield thinc(keys, range(len(keys)), queries)


@workload("remap-hashes")
def remap_hashes(keys, queries):
    yield thinc(keys.tolist(), range(len(keys)), queries.tolist())


@workload("remap-dense")
def remap_dense(ids, queries):
    yield thinc(range(len(ids)), ids.tolist(), queries.tolist())
    out, indices = np.empty(len(queries), np.int64), queries.astype(np.int64)
    # With the default mode and an `out`, NumPy would go through a buffer.
    yield Peer("numpy", partial(np.take, ids, indices, out=out, mode="clip"))
    table, indices, out = map(torch.from_numpy, (ids, indices, out))
    yield Peer("torch", partial(torch.index_select, table, 0, indices, out=out))
    yield Peer("torch", partial(torch.gather, table, 0, indices, out=out))


def copies(values, dtype):
    """NumPy and torch, each copying `values` into a contiguous array of `dtype`."""
    out = np.empty(values.shape, dtype)
    yield Peer("numpy", partial(np.copyto, out, values, "unsafe"), lambda _: out)
    yield Peer("torch", partial(torch.from_numpy(out).copy_, torch.from_numpy(values)))


@workload("cast-f64-f32")
def cast_to_f32(values):
    yield from copies(values, np.float32)


@workload("cast-f32-f16")
def cast_to_f16(values):
    yield from copies(values, np.float16)


@workload("cast-f32-bf16")
def cast_to_bf16(values):
    out = torch.empty(values.shape, dtype=torch.bfloat16)
    yield Peer("torch", partial(out.copy_, torch.from_numpy(values)))


def numpy_within(values, low, high):
    return low <= values.min() and values.max() <= high


def torch_within(values, low, high):
    least, most = torch.aminmax(torch.from_numpy(values))
    return low <= least.item() and most.item() <= high


@workload("cast-i64-i32")
def cast_to_i32(values):
    for copy, within in zip(copies(values, np.int32), (numpy_within, torch_within)):
        yield copy._replace(call=lambda: within(values, -(2**31), 2**31 - 1) and copy.call())


@workload("check-range")
def check_range(values, spoiled, bounds):
    bounds = bounds.tolist()
    for name, within in (("numpy", numpy_within), ("torch", torch_within)):
        yield Peer(name, partial(within, values, *bounds), lambda ok: (ok, within(spoiled, *bounds)))


@workload("transpose")
def transpose(values, shape):
    yield from copies(values.reshape(shape).T, np.float32)


@workload("broadcast-plan")
def broadcast_plan(cases):
    cases = [list(map(tuple, shapes)) for shapes in json.loads(cases.tobytes())]

    def plan(shapes, shape):
        aligned = np.array([(1,) * (len(shape) - len(operand)) + operand for operand in shapes])
        return shape, aligned, shape // aligned, np.nonzero(aligned != shape)[1]

    # NumPy gives only the output's shape, so the rest of the plan is not timed.
    yield Peer(
        "numpy",
        lambda: [np.broadcast_shapes(*shapes) for shapes in cases],
        lambda shapes: list(map(plan, cases, shapes)),
        inputs=len(cases),
    )


@workload("sum-to")
def sum_to(values, width):
    rows = values.reshape(-1, width[0])
    ones, out = np.ones(len(rows), np.float32), np.empty(width[0], np.float32)
    yield Peer("numpy", partial(np.dot, ones, rows, out=out))
    rows, ones, out = map(torch.from_numpy, (rows, ones, out))
    yield Peer("torch", partial(torch.sum, rows, 0, out=out))
    yield Peer("torch", partial(torch.mv, rows.T, ones, out=out))


@workload("one-hot")
def one_hot(labels, classes):
    out, rows = np.empty((len(labels), classes[0]), np.float32), np.arange(len(labels))

    def numpy():
        out.view(np.uint8).fill(0)
        out[rows, labels] = 1
        return out

    yield Peer("numpy", numpy)
    tensor, columns = torch.from_numpy(out), torch.from_numpy(labels)[:, None]
    yield Peer("torch", lambda: tensor.zero_().scatter_(1, columns, 1.0))


@workload("mask")
def mask(values, constant):
    out = np.empty(values.shape, bool)
    yield Peer("numpy", partial(np.greater, values, constant[0], out=out))
    values, out = torch.from_numpy(values), torch.from_numpy(out)
    yield Peer("torch", partial(torch.gt, values, constant.item(), out=out))


@workload("dispatch")
def dispatch(values):
    names = ["input_ids", "attention_mask", "token_type_ids"]
    inputs = dict(zip(names, values.reshape(len(names), 1, -1)))
    parameters = [ops.parameter([-1, -1], np.int64, name=name) for name in names]
    model = ov.Model([ops.concat(parameters, 0)], parameters)
    request = ov.Core().compile_model(model, "CPU").create_infer_request()
    # What `infer` does before it runs the model.
    bind = partial(_data_dispatch, request, inputs, is_shared=True)
    yield Peer("openvino", bind, lambda tensors: [tensors[name].data for name in names])


@workload("pack")
def pack(lengths, width, expected):
    lengths, width = lengths.astype(np.int64), int(width[0])

    def rows_if_sound(packing):
        samples, starts = packing
        starts = np.concatenate([[0], starts])
        assert np.array_equal(np.sort(samples), np.arange(len(lengths)))
        assert np.add.reduceat(lengths[samples], starts).max() <= width
        return min(len(starts), expected[0])  # It may need more rows than we do.

    for strategy in ("obfd", "obfdp"):
        packer = seqpacker.Packer(width, strategy)
        yield Peer("seqpacker-py", partial(packer.pack_flat, lengths), rows_if_sound)


serve(torch.set_num_threads)
