import numpy as np

from ragctl.build.quantize.rounding import fit_blocks, round_blocks, round_rows

random = np.random.default_rng(0)
WEIGHT = random.standard_normal((96, 256), np.float32)


def restored(blocks):
    return (blocks.codes * blocks.scales[..., None]).reshape(len(blocks.codes), -1)


def test_neighbouring_int8_weights_cannot_saturate_sixteen_bits():
    codes, scales = round_rows(np.vstack([WEIGHT, np.ones(256, np.float32), np.zeros(256, np.float32)]))
    pairs = codes.astype(int).reshape(len(codes), -1, 2)
    assert 255 * pairs.clip(min=0).sum(-1).max() <= 32767
    assert 255 * pairs.clip(max=0).sum(-1).min() >= -32768
    assert np.abs(codes[:96]).max() > 63
    assert np.abs(codes[:96] * scales[:96, None] - WEIGHT).max() <= scales[:96].max() * 0.501


def test_the_scale_search_beats_plain_rounding():
    blocks = WEIGHT.reshape(96, -1, 32)
    scales = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1) / -8
    plain = (np.rint(blocks / scales).clip(-8, 7) * scales).reshape(WEIGHT.shape)
    assert (
        np.square(restored(round_blocks(WEIGHT, 32)) - WEIGHT).sum() < 0.95 * np.square(plain - WEIGHT).sum()
    )


def test_fitting_halves_the_error_on_unseen_correlated_inputs():
    mixing = random.standard_normal((32, 256))
    inputs = (random.standard_normal((2000, 32)) @ mixing + random.standard_normal((2000, 256))).astype("f4")
    sample, unseen = inputs[:1000], inputs[1000:]
    fitted, rounded = (
        np.square(unseen @ (restored(blocks) - WEIGHT).T).sum()
        for blocks in (fit_blocks(WEIGHT, sample, 64), round_blocks(WEIGHT, 64))
    )
    assert fitted < rounded / 2


def test_zero_weights_and_unused_inputs_are_harmless():
    blocks = fit_blocks(np.zeros((4, 64), np.float32), np.zeros((8, 64), np.float32), 32)
    assert not restored(blocks).any()
