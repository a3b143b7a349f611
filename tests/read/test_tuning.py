"""The rewritten graphs compute what the published ones do."""

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

from scanfold.content.layer import run
from scanfold.content.ocr import models
from scanfold.content.ocr.tuning import tuned
from tests.support.making import picture_of, typeset


@pytest.mark.parametrize(
    ("name", "size"), [(models.DETECTOR, (640, 96)), (models.RECOGNISER, (480, 48))]
)
def test_a_tuned_model_agrees_with_its_original(name, size):
    line = picture_of(typeset("Invoice 20417 合同草案", (190, 70))).crop((70, 80, 500, 135))
    image = np.asarray(line.resize(size, Image.Resampling.BICUBIC))
    original = onnxruntime.InferenceSession(models.model_path(name))
    expected = original.run(
        None, {"x": np.stack([image.astype(np.float32) / 127.5 - 1] * 3)[None]}
    )[0][0]
    differing = (models.infer(name, image) > 0.5) != (expected > 0.5)
    assert differing.sum() < 0.1 * (expected > 0.5).sum()  # a letter may move by a step


def test_no_weight_is_small_enough_to_slow_a_cpu_down():
    def smallest(model):
        arrays = (np.abs(onnx.numpy_helper.to_array(tensor)) for tensor in model.graph.initializer)
        return min(array[array > 0].min(initial=1) for array in arrays)

    path = models.model_path(models.DETECTOR)
    assert (
        smallest(onnx.load(path))
        < np.finfo(np.float32).tiny
        < 1e-20
        < smallest(onnx.load_from_string(tuned(path).SerializeToString()))
    )


def test_ocrmypdf_still_frees_memory_through_the_function_that_we_replace():
    assert "release_free_memory" in run._common.process_page.__code__.co_names
    assert run._common.release_free_memory.__module__ == run.__name__
