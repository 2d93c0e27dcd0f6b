"""Tiny ONNX models whose answers can be worked out by hand."""

import onnx
import onnx.parser


def save_graph(path, text):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {text}'), path)
    return path


def channel_means(path):
    """A classifier of three classes: the strongest colour wins."""
    return save_graph(
        path,
        """colours (float[n, 3, 32, 32] x) => (float[n, 3] y) {
            y = ReduceMean <axes = [2, 3], keepdims = 0> (x)
        }""",
    )
