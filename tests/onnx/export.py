"""Prints the node conformance cases of ONNX (Apache 2.0, the ONNX authors) as JSON."""

import json
from pathlib import Path

import onnx
from onnx import numpy_helper
from translate import LeftOutError, dtype_of, need, numbers, translate


def tensors(folder, role, values):
    need(all(value.type.HasField("tensor_type") for value in values), "an op that we lack")
    return {
        value.name: numpy_helper.to_array(
            onnx.load_tensor(folder / f"test_data_set_0/{role}_{i}.pb")
        )
        for i, value in enumerate(values)
    }


def exported(folder):
    graph = onnx.load(folder / "model.onnx").graph
    need(len(graph.node) == 1, "a graph of several nodes")
    node = graph.node[0]
    inputs = tensors(folder, "input", graph.input)
    case = translate(node, [inputs.get(name) for name in node.input])
    outputs = [
        output.T if node.op_type == "NonZero" else output
        for output in tensors(folder, "output", graph.output).values()
    ]
    if node.op_type in ("CumSum", "CumProd") and outputs[0].dtype.kind == "i":
        outputs = [outputs[0].astype("int64")]
    return {
        "case": case,
        # JSON has no NaN, so the values are text.
        "outputs": [
            {"dtype": dtype_of(out), "shape": out.shape, "values": [*map(str, numbers(out))]}
            for out in outputs
        ],
    }


def main():
    cases = {}
    for model in Path(onnx.__file__).parent.glob("backend/test/data/node/*/model.onnx"):
        try:
            cases[model.parent.name] = exported(model.parent)
        except LeftOutError as reason:
            cases[model.parent.name] = {"left_out": str(reason)}
    print(json.dumps(cases))


if __name__ == "__main__":
    main()
