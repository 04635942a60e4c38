import numpy as np

from models.assessment.kept_bpnns import kept_bpnns

READINGS = np.random.default_rng(0).random((30, 2))


def test_damaged_bpnns_are_named_and_trained_again(tmp_path):
    examples = {"threat": (READINGS, READINGS.mean(axis=1))}
    first = kept_bpnns(examples, tmp_path)
    assert (first.were_trained, kept_bpnns(examples, tmp_path).were_trained) == (True, False)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-8] + b"12345678")
    again = kept_bpnns(examples, tmp_path)
    assert again.damaged == file
    assert (again.weights["threat"]["parameters"] == first.weights["threat"]["parameters"]).all()


def test_the_guesses_are_of_rows_that_were_not_learnt_from(tmp_path):
    scores = np.r_[READINGS[:21, 0] / 2, np.full(9, 0.99)]  # no earlier row hints at the last ones
    guesses = kept_bpnns({"threat": (READINGS, scores)}, tmp_path).weights["threat"]["bpnn"]
    assert len(guesses) == 9 and guesses.max() < 0.7
